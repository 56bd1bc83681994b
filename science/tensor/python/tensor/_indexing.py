"""NumPy's subscripts, with at most one array among them."""

import operator
from typing import Any, NamedTuple

from .._errors import InputError
from .._science._native.tensor import Array


class Selection(NamedTuple):
    view: Array
    """What the integers, slices and new axes choose."""
    axis: int = 0
    indices: Array | None = None
    """The places along that axis of the view, if there is an array."""


def _sliced(view: Array, axis: int, part: slice) -> Array:
    places = range(view.shape[axis])[part]
    if len(places) < 2:
        first = places[0] if places else 0
        return view.slice(axis, first, first + len(places), 1)
    stop = places[-1] + (1 if places.step > 0 else -1)
    return view.slice(axis, places[0], None if stop < 0 else stop, places.step)


def select(view: Array, parts: list[Any]) -> Selection:
    """`parts` are integers, slices, None, Ellipsis, and an `Array` of integers."""
    spare = len(view.shape) - sum(part is not None and part is not ... for part in parts)
    if spare < 0 or sum(part is ... for part in parts) > 1:
        raise IndexError(f"too many indices for a tensor of shape {tuple(view.shape)}")
    axis, found = 0, None
    for part in parts:
        if part is ...:
            axis += spare
        elif part is None:
            view, axis = view.unsqueeze(axis), axis + 1
        elif isinstance(part, slice):
            view, axis = _sliced(view, axis, part), axis + 1
        elif isinstance(part, Array):
            if found:
                raise InputError("a subscript may hold only one array")
            found, axis = (axis, part), axis + 1
        else:
            size = view.shape[axis]
            if not -size <= operator.index(part) < size:
                raise IndexError(f"index {part} is out of range for an axis of size {size}")
            view = view.select(axis, operator.index(part))
    if found is None:
        return Selection(view)
    axis, indices = found
    # Where a slice parts an integer from the array, NumPy puts the array's axes first.
    picks = [
        at for at, p in enumerate(parts) if not (p is None or p is ... or isinstance(p, slice))
    ]
    if picks[-1] - picks[0] >= len(picks):
        others = [other for other in range(len(view.shape)) if other != axis]
        return Selection(view.permute([axis, *others]), 0, indices)
    return Selection(view, axis, indices)
