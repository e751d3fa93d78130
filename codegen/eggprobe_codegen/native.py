"""Kernels as machine code for this computer. Numba takes most of a second to start, so its output is kept on disk."""

import contextlib
import ctypes
import hashlib
import inspect
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite
import llvmlite.binding as llvm
from platformdirs import user_cache_path

from eggprobe_codegen.errors import require

EachRow = Callable[[int, int, int], None]  # takes the table's address, that of the rows' addresses, and their count
_PROTOTYPE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_ssize_t)
_DIGEST_BYTES = 32
_ONE_AT_A_TIME = threading.Lock()


def for_each_row(kernel: Callable[..., Any]) -> EachRow:
    """The kernel in a loop over rows, which other threads may run at the same time."""
    with _ONE_AT_A_TIME:
        return _loaded(kernel)


@cache
def _loaded(kernel: Callable[..., Any]) -> EachRow:
    sources = inspect.getsource(kernel), inspect.getsource(sys.modules[__name__])
    identity = repr([*sources, llvmlite.__version__, llvm.get_process_triple()]).encode()
    file = user_cache_path("eggprobe", False) / "kernels" / f"{kernel.__name__}-{_digest(identity).hex()[:24]}.o"
    try:
        stored = file.read_bytes()
    except OSError:
        stored = b""
    code = stored[_DIGEST_BYTES:]
    if stored[:_DIGEST_BYTES] != _digest(code):  # absent, or half written
        code = _compiled(kernel)
        with contextlib.suppress(OSError):  # without a cache it is only slower to start
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(_digest(code) + code)
    _engine().add_object_file(llvm.ObjectFileRef.from_data(code))
    _engine().finalize_object()
    return _PROTOTYPE(_engine().get_function_address(f"eggprobe_{kernel.__name__}"))


def _compiled(kernel: Callable[..., Any]) -> bytes:
    """An object file that needs nothing of numba or Python."""
    import numba
    from numba import types

    step = numba.njit(kernel)

    def each_row(table: Any, rows: Any, count: int) -> None:
        for index in range(count):
            step(table, rows[index])

    words = types.CPointer(types.int32)
    built = numba.cfunc(types.void(words, types.CPointer(words), types.intp))(each_row)
    module = llvm.parse_assembly(built.inspect_llvm(), llvm.create_context())
    # Once all else is private, the optimiser can see that no kernel raises, and drops the code that would report it.
    for part in (*module.functions, *module.global_variables):
        if part.name == built.native_name:
            part.name = f"eggprobe_{kernel.__name__}"
        elif not part.is_declaration:
            part.linkage = "internal"
    machine = _machine()
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(module, passes)
    needed = [function.name for function in module.functions if function.is_declaration]
    require(all(name.startswith("llvm.") for name in needed), f"this numba cannot build its {kernel.__name__} kernel")
    return bytes(machine.emit_object(module))


@cache
def _engine() -> Any:
    return llvm.create_mcjit_compiler(llvm.parse_assembly("", llvm.create_context()), _machine())


def _machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(opt=3, jit=True)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
