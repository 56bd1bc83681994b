"""Makes tensors. `device` is as for SUREFOOT_DEVICE, and by default the best."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .._errors import InputError
from .._science import context
from .._science._native import tensor as native
from ._dtypes import FLOAT32, plain, type_of
from ._tensor import Operand, Shape, Tensor, as_tensors, shape_of, upload


def _number(value: float) -> float:
    return plain(value.item() if isinstance(value, np.generic | Tensor) else value)


def _real_type(dtype: DTypeLike) -> int:
    if type_of(dtype) < FLOAT32:
        raise InputError(f"the dtype must be float32 or float64, not {np.dtype(dtype)}")
    return type_of(dtype)


def asarray(
    values: Operand, dtype: DTypeLike | None = None, *, device: str | None = None
) -> Tensor:
    """Uploads an array from where it lies, or nested lists. A tensor that suits is returned as it is.

    Other types than a tensor's five are widened, so uint16 becomes int32.
    """
    if not isinstance(values, Tensor):
        return upload(values, dtype, context(device))
    if device is not None and context(device) is not values._context:
        values = values.to(device)
    return values if dtype is None or values.dtype == dtype else values.astype(dtype)


def from_dlpack(source: Any, *, device: str | None = None) -> Tensor:
    """Uploads anything in the host's memory that speaks DLPack, such as a PyTorch tensor."""
    return asarray(source if isinstance(source, Tensor) else np.from_dlpack(source), device=device)


def full(
    shape: Shape, value: float, dtype: DTypeLike | None = None, *, device: str | None = None
) -> Tensor:
    """Every element is `value`, whose type is the default."""
    on, kind = context(device), type_of(np.result_type(value) if dtype is None else dtype)
    return Tensor(native.full(on, kind, shape_of(shape), _number(value)), on)


def zeros(shape: Shape, dtype: DTypeLike = float, *, device: str | None = None) -> Tensor:
    """Every element is 0."""
    return full(shape, 0, dtype, device=device)


def ones(shape: Shape, dtype: DTypeLike = float, *, device: str | None = None) -> Tensor:
    """Every element is 1."""
    return full(shape, 1, dtype, device=device)


def arange(
    start: float,
    stop: float | None = None,
    step: float = 1,
    dtype: DTypeLike | None = None,
    *,
    device: str | None = None,
) -> Tensor:
    """From `start` up to `stop`, which is left out. With one number, from 0 up to it."""
    ends = [_number(n) for n in ((0, start, step) if stop is None else (start, stop, step))]
    if dtype is None:
        dtype = np.int64 if all(isinstance(end, int) for end in ends) else np.float64
    on = context(device)
    return Tensor(native.arange(on, type_of(dtype), *ends), on)


def linspace(
    start: float, stop: float, num: int = 50, dtype: DTypeLike = float, *, device: str | None = None
) -> Tensor:
    """`num` points that include both ends."""
    on = context(device)
    return Tensor(native.linspace(on, _real_type(dtype), start, stop, num), on)


def eye(
    rows: int, columns: int | None = None, *, dtype: DTypeLike = float, device: str | None = None
) -> Tensor:
    """Ones on the diagonal."""
    on = context(device)
    return Tensor(native.eye(on, type_of(dtype), rows, rows if columns is None else columns), on)


def uniform(
    shape: Shape,
    low: float = 0,
    high: float = 1,
    *,
    seed: int,
    dtype: DTypeLike = float,
    device: str | None = None,
) -> Tensor:
    """In [low, high). An element depends only on the seed and its place, so all devices agree."""
    on = context(device)
    return Tensor(native.random(on, _real_type(dtype), shape_of(shape), seed, False, low, high), on)


def normal(
    shape: Shape,
    mean: float = 0,
    deviation: float = 1,
    *,
    seed: int,
    dtype: DTypeLike = float,
    device: str | None = None,
) -> Tensor:
    """An element depends only on the seed and its place, so all devices agree to rounding."""
    on, kind = context(device), _real_type(dtype)
    return Tensor(native.random(on, kind, shape_of(shape), seed, True, mean, deviation), on)


def concatenate(parts: Sequence[Operand], axis: int = 0) -> Tensor:
    """Joins tensors along an axis that they have."""
    on, arrays, common = as_tensors(list(parts))
    return Tensor(native.cat([array.convert(common) for array in arrays], axis), on)


def stack(parts: Sequence[Operand], axis: int = 0) -> Tensor:
    """Joins tensors of one shape along a new axis."""
    on, arrays, common = as_tensors(list(parts))
    return Tensor(native.stack([array.convert(common) for array in arrays], axis), on)
