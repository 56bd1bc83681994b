"""Element types, by their numbers in the extension, and how they promote: as in NumPy 2."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .._errors import InputError

BOOL, INT32, INT64, FLOAT32, FLOAT64 = range(5)
DTYPES = [np.dtype(name) for name in ("bool", "int32", "int64", "float32", "float64")]
KINDS = [0, 1, 1, 2, 2]
"""Truth values, then integers, then reals."""


def type_of(dtype: DTypeLike) -> int:
    if np.dtype(dtype) not in DTYPES:
        raise InputError(f"tensors hold {', '.join(map(str, DTYPES))}, not {np.dtype(dtype)}")
    return DTYPES.index(np.dtype(dtype))


def type_that_holds(values: NDArray[Any]) -> int:
    """The narrowest that loses nothing."""
    kind, size = values.dtype.kind, values.dtype.itemsize
    if kind == "b":
        return BOOL
    if kind == "f" and size <= 8:
        return FLOAT32 if size <= 4 else FLOAT64
    if kind in "iu" and np.can_cast(values.dtype, np.int32):
        return INT32
    if kind == "i" or (kind == "u" and (size < 8 or int(values.max(initial=0)) < 2**63)):
        return INT64
    raise InputError(f"no tensor can hold these values of {values.dtype}; give a dtype")


def promote(a: int, b: int) -> int:
    return FLOAT64 if KINDS[a] + KINDS[b] == 3 else max(a, b)


def real_type(given: int) -> int:
    """That of a quotient, a mean or a sine."""
    return given if given >= FLOAT32 else FLOAT64


def with_number(tensors: int, number: float) -> int:
    """Beside a tensor, one of Python's numbers counts only by its kind."""
    own = BOOL if isinstance(number, bool) else INT64 if isinstance(number, int) else FLOAT64
    return own if KINDS[own] > KINDS[tensors] else tensors


def plain(number: float) -> float:
    """For the extension, to which an integer of over 64 bits is a real."""
    return int(number) if isinstance(number, int) and -(2**63) <= number < 2**63 else float(number)
