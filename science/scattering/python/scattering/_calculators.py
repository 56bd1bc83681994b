"""Keeps compiled models between calls. One calculator serves one call at a time."""

from __future__ import annotations

import functools
import os
from typing import Any, NamedTuple

from .._science import context
from .._science._native import scattering as native

_MOST_IDLE_RECIPES = 32
_MOST_IDLE_COPIES = 16


class Recipe(NamedTuple):
    """What a calculator is made from."""

    model: native.Model
    name: str
    text_of_files: bytes
    device: str | None
    precision: str
    cutoff: float

    @staticmethod
    def of(name: str, device: str | None, precision: str, cutoff: float) -> Recipe:
        """A model's files are read again each time, since they may have been edited."""
        if "/" not in name and "." not in name:
            return Recipe(_built_in(name), name, b"", device, precision, cutoff)
        model = native.Model(os.fsencode(name))
        return Recipe(model, name, model.text_of_files, device, precision, cutoff)


@functools.lru_cache(256)
def _built_in(name: str) -> native.Model:
    return native.Model(os.fsencode(name))


# The least recently used comes first. Each operation on it is atomic, and a race only drops some.
_idle: dict[tuple[Any, ...], list[native.Calculator]] = {}


class Loan:
    """A calculator for the time of a `with` block."""

    def __init__(self, recipe: Recipe) -> None:
        doubles = recipe.precision == "double"
        shared = context(recipe.device, doubles=doubles or recipe.model.needs_doubles)
        self._key = (shared, *recipe[1:])
        try:
            self._calculator = _idle[self._key].pop()
        except LookupError:
            self._calculator = native.Calculator(recipe.model, shared, doubles, recipe.cutoff)

    def __enter__(self) -> native.Calculator:
        return self._calculator

    def __exit__(self, *_: object) -> None:
        copies = _idle.pop(self._key, [])
        if len(copies) < _MOST_IDLE_COPIES:
            copies.append(self._calculator)
        _idle[self._key] = copies
        if len(_idle) > _MOST_IDLE_RECIPES:
            _idle.pop(next(iter(_idle.copy())), None)
