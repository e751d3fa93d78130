"""Runs the board's own kernels on the host, so that the two cannot disagree."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eggprobe_codegen.cost import cycles
from eggprobe_codegen.nodes import Integers
from eggprobe_codegen.program import FIRST_READING, Program

CHUNK_SLOTS = 2**17  # rows are run in chunks of about this many slots, which stay in the cache
PLAIN_CYCLES = 5e6  # plain Python does this many of a board's cycles sooner than machine code loads


@cache
def kernel(name: str) -> Callable[..., Any]:
    return getattr(import_module(f"eggprobe_device.kernels.{name}"), name)


def run(program: Program, readings: Integers, slots: Integers, *, jit: bool = False) -> NDArray[np.int32]:
    """These slots of the work after running each row of readings, all positive and below READING_LIMIT."""
    jit = jit or "eggprobe_codegen.native" in sys.modules or len(readings) * cycles(program) > PLAIN_CYCLES
    run_step = _in_machine_code if jit else _in_python
    results = np.empty((len(readings), len(slots)), np.int32)
    work = np.zeros((max(min(CHUNK_SLOTS // program.size, len(readings)), 1), program.size), np.int32)
    for start in range(0, len(readings), len(work)):
        chunk = readings[start : start + len(work)]
        rows = work[: len(chunk)]
        rows[:, :FIRST_READING] = 0
        rows[:, FIRST_READING : FIRST_READING + chunk.shape[1]] = chunk << 2
        for step in program.steps:
            run_step(step.kernel, step.table, rows)
        results[start : start + len(chunk)] = rows[:, slots]
    return results


def _in_python(name: str, table: NDArray[np.int32], rows: NDArray[np.int32]) -> None:
    plain, words = kernel(name), table.data
    for row in rows:
        plain(words, row.data)


def _in_machine_code(name: str, table: NDArray[np.int32], rows: NDArray[np.int32]) -> None:
    from eggprobe_codegen.native import for_each_row

    addresses = rows.ctypes.data + rows.strides[0] * np.arange(len(rows), dtype=np.uintp)
    for_each_row(kernel(name))(table.ctypes.data, addresses.ctypes.data, len(rows))
