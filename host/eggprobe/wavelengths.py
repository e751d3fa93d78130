"""Wavelengths as people read them. It imports nothing heavy, so the probe commands can use it."""

from collections.abc import Iterable

MOST_LISTED = 24


def plain(nm: float) -> float:
    """457 rather than 457.0, wherever the wavelength is printed."""
    return int(nm) if float(nm).is_integer() else float(nm)


def in_words(lines: Iterable[float]) -> str:
    lines = list(lines)
    if len(lines) > MOST_LISTED:
        return f"{len(lines)} lines from {lines[0]:g} to {lines[-1]:g}"
    return ", ".join(f"{nm:g}" for nm in lines)
