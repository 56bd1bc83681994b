"""Writes the files that `surefoot integrate` writes."""

import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np

from .._errors import Error, InputError
from .._science import Path, path_bytes
from .._science._native import diffraction as native
from ._pattern import Pattern


def _text(name: str) -> str:
    """Bytes of a file's name that are not UTF-8 become escapes."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _axes(pattern: Pattern) -> native.Axes:
    azimuth = np.empty(0) if pattern.azimuth is None else pattern.azimuth
    return native.Axes(pattern.unit, pattern.radial, azimuth, pattern.correlations.shape[-1])


def _values(pattern: Pattern) -> native.Pattern:
    return native.Pattern(pattern.intensity, pattern.sigma, pattern.count, pattern.correlations)


def _notes(pattern: Pattern, **more: str) -> list[tuple[str, str]]:
    if not pattern.is_counted and pattern.notes["error_model"] == "poisson":
        more["dark"] = "subtracted from the pattern"  # Or a fit would take it for raw counts.
    return [(name, _text(value)) for name, value in {**more, **pattern.notes}.items()]


def _save_text(name: bytes, pattern: Pattern, overwrite: bool) -> None:
    more = {} if pattern.file is None else {"frame": pattern.file}
    if pattern.normalization != 1:
        more["normalization"] = str(pattern.normalization)
    text = native.to_text(_axes(pattern), _values(pattern), _notes(pattern, **more))
    native.write_file(name, text, overwrite)


def _save_nexus(name: bytes, first: Pattern, rest: Iterator[Pattern], overwrite: bool) -> None:
    writer = native.NexusWriter(name, _axes(first), _notes(first), overwrite)
    try:
        for pattern in itertools.chain([first], rest):
            if (pattern.notes, pattern.is_counted) != (
                first.notes,
                first.is_counted,
            ) or not np.array_equal(pattern.radial, first.radial):
                raise InputError("the patterns of one file must have the same geometry and options")
            writer.add(_text(pattern.file or ""), pattern.index, _values(pattern))
    except BaseException:
        with suppress(Error):
            writer.commit()
        raise
    writer.commit()


def save(path: Path, patterns: Pattern | Iterable[Pattern], *, overwrite: bool = False) -> None:
    """Writes NeXus if the name ends in .h5, .hdf5 or .nxs, and otherwise one pattern's text.

    A series is written as it comes, in constant memory. If it raises or is interrupted, the file
    keeps the patterns so far.
    """
    name = path_bytes(path)
    rest = iter([patterns] if isinstance(patterns, Pattern) else patterns)
    first = next(rest, None)
    if first is None:
        raise InputError("there are no patterns to save")
    if name.lower().endswith((b".h5", b".hdf5", b".nxs")):
        _save_nexus(name, first, rest, overwrite)
    elif next(rest, None) is None:
        _save_text(name, first, overwrite)
    else:
        raise InputError(f"{os.fspath(path)!r} would be text, which holds one pattern; name a .h5")
