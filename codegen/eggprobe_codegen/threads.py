"""Sharing the chunks of a large job among threads."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Chunk = TypeVar("Chunk")

FEWEST_CHUNKS = 6  # fewer are done sooner than joblib is imported
MOST_THREADS = 8


def in_threads(job: Callable[[Chunk], None], chunks: Sequence[Chunk]) -> None:
    """Do each chunk, in any order. The job writes its results in place."""
    if len(chunks) < FEWEST_CHUNKS:
        for chunk in chunks:
            job(chunk)
        return
    import joblib

    threads = joblib.Parallel(min(joblib.cpu_count(), MOST_THREADS), require="sharedmem")
    threads(joblib.delayed(job)(chunk) for chunk in chunks)
