"""Delimited text as cells: a row at a time, or a regular run of lines all at once."""

import csv
import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from operator import itemgetter
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from eggprobe.errors import DataError

Row = tuple[int, list[str]]  # its number in the file, and its cells
CHARACTERS_AT_ONCE = 16_000_000  # at most: Arrow's cost for each column of a run calls for long runs in a wide table
FEWEST_CHARACTERS, PER_COLUMN = 1_000_000, 8000
RUNS_AT_ONCE = 3


@dataclass(frozen=True)
class Run:
    first: int  # the number of its first line
    count: int  # of lines
    text: bytes  # in UTF-8
    odd_quotes: bool  # one is left open, or follows a space, which only the csv module skips

    def lines(self) -> Iterator[str]:
        return io.StringIO(self.text.decode())


@dataclass(frozen=True)
class Piece:
    """Some rows of a table."""

    rows: NDArray[np.intp]  # their numbers in the file
    values: NDArray[np.float64]
    texts: Sequence[tuple[list[str], NDArray[Any]]]  # of each column: its distinct cells, and which each row has


def split_lines(name: str, lines: Iterable[str], delimiter: str, first: int = 1) -> Iterator[Row]:
    """The rows that have anything in them. A space as the delimiter stands for any run of them."""
    numbered = enumerate(lines, first)
    filler = f'{delimiter} \t\n"\x1a\xa0'
    for row, line in numbered:
        if not line.strip(filler):
            continue
        if '"' not in line:
            yield row, line.split(delimiter.strip(" ") or None)
            continue
        record = chain([line], map(itemgetter(1), numbered), ["\0"])
        try:
            cells = next(csv.reader(record, delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            cells = ["\0"]
        if cells[-1].endswith("\0"):
            raise DataError(f"{name}, row {row}: a quotation mark is never closed. Close it, or export the file again.")
        cells[-1] += "\n" * line.endswith("\n")  # as `split` leaves it, to show that the row is whole
        yield row, cells


def runs(file: TextIO, first: int, width: int) -> Iterator[Run]:
    """The lines from number `first` on, a few megabytes at a time, never parted inside a quoted cell."""
    deque(islice(file, first - 1), maxlen=0)
    while text := file.read(min(FEWEST_CHARACTERS + PER_COLUMN * width, CHARACTERS_AT_ONCE)):
        encoded = (text + file.readline()).encode()
        quotes = _places(encoded, b'"')
        odd = len(quotes) % 2 == 1
        for line in islice(file, 1000) if odd else ():
            encoded += line.encode()
            if line.count('"') % 2:
                break
        count = len(_places(encoded, b"\n")) + (not encoded.endswith(b"\n"))
        after_space = np.frombuffer(encoded, np.uint8)[np.maximum(quotes[::2] - 1, 0)] == ord(" ")
        yield Run(first, count, encoded, odd or bool(after_space.any()))
        first += count


def _places(text: bytes, mark: bytes) -> NDArray[np.intp]:
    """Several times as fast as `count` or `split`."""
    return np.flatnonzero(np.frombuffer(text if mark in text else b"", np.uint8) == ord(mark))


def parsed_ahead(parse: Callable[[Run], Piece | None], coming: Iterator[Run]) -> Iterator[tuple[Run, Piece | None]]:
    """Each run with its parse, in order. A few are parsed at once, on other cores, while the next are read."""
    batch = list(islice(coming, RUNS_AT_ONCE))
    if len(batch) < RUNS_AT_ONCE:  # that is all, and is done sooner than joblib is imported
        yield from ((run, parse(run)) for run in batch)
        return
    from joblib import Parallel, delayed

    # In batches, since joblib would otherwise read on, however far behind its results are taken.
    with Parallel(RUNS_AT_ONCE, require="sharedmem", return_as="generator", batch_size=1) as threads:
        while batch:
            parsing = threads(map(delayed(parse), batch))
            try:
                following = list(islice(coming, RUNS_AT_ONCE))
            finally:
                pieces = list(parsing)
            yield from zip(batch, pieces, strict=True)
            batch = following


def parse_regular(
    run: Run, delimiter: str, comma: bool, width: int, numeric: Sequence[int], textual: Sequence[int]
) -> Piece | None:
    """Lines of `width` cells with plain numbers, at speed. None if any is odd, and must be looked at cell by cell."""
    import pyarrow as arrow
    from pyarrow import csv as arrow_csv

    text = run.text
    if delimiter == " " or not numeric or run.odd_quotes:
        return None
    words = arrow.dictionary(arrow.int32(), arrow.string())
    types = dict.fromkeys(map(str, numeric), arrow.float64()) | dict.fromkeys(map(str, textual), words)
    try:
        (batch,) = arrow_csv.read_csv(
            arrow.BufferReader(text),
            arrow_csv.ReadOptions(
                column_names=list(map(str, range(width))), block_size=len(text) + 1, use_threads=False
            ),
            arrow_csv.ParseOptions(delimiter=delimiter),
            arrow_csv.ConvertOptions(column_types=types, include_columns=list(types), decimal_point=".,"[comma]),
        ).to_batches()
    except ValueError:
        return None
    values = np.asarray(batch.select(range(len(numeric))).to_tensor(null_to_nan=True))
    if not np.isfinite(values.sum()):
        values = np.where(np.isinf(values), np.nan, values)
        if np.isnan(values).all(axis=1).any():
            return None
    whole = run.count == len(values)
    rows = np.arange(len(values)) if whole else np.flatnonzero([line != "\n" for line in run.lines()])
    columns = [batch.column(len(numeric) + index) for index in range(len(textual))]
    texts = [(column.dictionary.to_pylist(), np.from_dlpack(column.indices)) for column in columns]
    return Piece(rows + run.first, values, texts) if len(rows) == len(values) else None
