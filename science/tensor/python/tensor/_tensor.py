"""The tensor, and how operands meet."""

import html
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .._errors import InputError
from .._science import Axes, context, new_axes
from .._science._native import Context
from .._science._native import tensor as native
from . import _dtypes, _indexing
from ._dtypes import BOOL, DTYPES, KINDS

Operand: TypeAlias = "Tensor | ArrayLike"
Shape = SupportsIndex | Sequence[int]
AxisChoice = int | Sequence[int] | None
Rule = Literal["same", "real", "test", "logic"]
"""The result has the operands' common type, or a real type, or is their comparison or logic."""

_Met = tuple[native.Array | float, int]
_NUMBERS = (bool, int, float)  # NumPy's own scalars count as arrays, with their types.


def shape_of(shape: Shape) -> list[int]:
    sizes = shape if isinstance(shape, Sequence) or np.ndim(shape) else [shape]  # type: ignore[arg-type]
    return [operator.index(size) for size in sizes]  # type: ignore[union-attr]


def _axes(axis: AxisChoice) -> list[int] | None:
    return None if axis is None else shape_of(axis)


def upload(values: ArrayLike, dtype: DTypeLike | None, on: Context) -> "Tensor":
    array = np.asarray(values, dtype)
    kind = _dtypes.type_that_holds(array) if dtype is None else _dtypes.type_of(dtype)
    flat = np.ascontiguousarray(array, DTYPES[kind]).reshape(-1)
    return Tensor(native.from_host(on, kind, flat, array.shape), on)


def _context_of(operands: Sequence[Operand]) -> Context:
    return next((each._context for each in operands if isinstance(each, Tensor)), None) or context()


def meet(operands: Sequence[Operand], on: Context | None = None) -> tuple[Context, list[_Met], int]:
    """The operands' context, each with its own type, and their common type."""
    on = on or _context_of(operands)
    arrays = {
        at: (each if isinstance(each, Tensor) else upload(each, None, on))._array
        for at, each in enumerate(operands)
        if type(each) not in _NUMBERS
    }
    if not arrays:
        arrays[0] = upload(operands[0], None, on)._array
    common = of_arrays = reduce(_dtypes.promote, [array.type for array in arrays.values()])
    met: list[_Met] = []
    for at, each in enumerate(operands):
        if at in arrays:
            met.append((arrays[at], arrays[at].type))
        else:
            assert isinstance(each, int | float)
            met.append((_dtypes.plain(each), _dtypes.with_number(of_arrays, each)))
            common = _dtypes.with_number(common, each)
    return on, met, common


def operate(name: str, rule: Rule, *operands: Operand) -> "Tensor":
    on, met, common = meet(operands)
    common = _dtypes.real_type(common) if rule == "real" else BOOL if rule == "logic" else common
    converted = [(value, common) for value, _ in met]
    return Tensor(native.operate(name, BOOL if rule == "test" else common, converted), on)


def _is_operand(other: object) -> bool:
    return isinstance(other, Tensor | int | float | np.ndarray | np.generic | list | tuple)


_Operator = Callable[["Tensor", Operand], "Tensor"]


def _operators(name: str, rule: Rule = "same") -> tuple[_Operator, _Operator, _Operator]:
    """An operator, its reflected form, and its form in place."""

    def forward(self: "Tensor", other: Operand) -> Any:
        return operate(name, rule, self, other) if _is_operand(other) else NotImplemented

    def reflected(self: "Tensor", other: Operand) -> Any:
        return operate(name, rule, other, self) if _is_operand(other) else NotImplemented

    def in_place(self: "Tensor", other: Operand) -> "Tensor":
        result = operate(name, rule, self, other)
        if KINDS[result._array.type] > KINDS[self._array.type]:
            raise InputError(
                f"{name} gives {result.dtype}, which {self.dtype} cannot hold in place"
            )
        self._array.assign((result._array, self._array.type))
        return self

    return forward, reflected, in_place


class Tensor:
    """A view of elements on a device, with NumPy's conventions. `asarray` and others make one.

    Element-wise work waits until its result is needed, so that a chain runs as one kernel. A
    tensor survives a driver's failure, but not a fork: pickle it, or make it in the child.
    """

    __slots__ = ("__weakref__", "_array", "_context")
    __array_priority__ = 1000  # An array's operators leave the work to a tensor's.

    def __init__(self, array: native.Array, on: Context) -> None:
        self._array = array
        self._context = on

    def _with(self, array: native.Array) -> "Tensor":
        return Tensor(array, self._context)

    @property
    def shape(self) -> tuple[int, ...]:
        """The size of each axis."""
        return tuple(self._array.shape)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._array.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self._array.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        """bool, int32, int64, float32 or float64."""
        return DTYPES[self._array.type]

    @property
    def device(self) -> str:
        """The id of the device that has it now."""
        return self._array.device

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a tensor without axes has no length")
        return self.shape[0]

    # To the host. These wait for the device.

    def numpy(self) -> NDArray[Any]:
        """A copy in the host's memory."""
        flat = np.empty(self.size, self.dtype)
        self._array.read(flat)
        return flat.reshape(self.shape)

    def item(self) -> Any:
        """The only element, as one of Python's numbers."""
        if self.size != 1:
            raise InputError(f"a tensor of shape {self.shape} is not one number")
        return self.numpy().item()

    def tolist(self) -> Any:
        """The elements, in nested lists."""
        return self.numpy().tolist()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a tensor's elements are on its device, so an array must be a copy")
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return 1, 0  # The host: only the worker process can reach the device's memory.

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """Exports a copy in the host's memory, as for `torch.from_dlpack`."""
        if copy is False or stream is not None or dl_device not in (None, (1, 0)):
            raise BufferError("a tensor is exported only as a copy in the host's memory")
        if max_version is not None and np.lib.NumpyVersion(np.__version__) >= "2.1.0":
            return self.numpy().__dlpack__(max_version=max_version)
        return self.numpy().__dlpack__()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self.numpy(),)

    def __copy__(self) -> "Tensor":
        return self.copy()

    def __deepcopy__(self, _: object) -> "Tensor":
        return self.copy()

    def __str__(self) -> str:
        return self._array.to_string()

    def __repr__(self) -> str:
        return f"Tensor {self.shape} of {self.dtype} on {self.device}\n{self}"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"

    def plot(self, ax: Axes | None = None, **style: object) -> Axes:
        """Draws a vector as a line or a matrix as an image, with Matplotlib. Returns the axes."""
        if self.ndim not in (1, 2):
            raise InputError(f"only a vector or a matrix can be drawn, not the shape {self.shape}")
        ax = new_axes(ax)
        if self.ndim == 1:
            ax.plot(self.numpy(), **style)
        else:
            ax.figure.colorbar(ax.imshow(self.numpy(), **style), ax=ax)
        return ax

    def evaluate(self) -> "Tensor":
        """Queues whatever work these elements still wait for."""
        self._array.evaluate()
        return self

    # Copies.

    def astype(self, dtype: DTypeLike) -> "Tensor":
        """A copy of that type. Reals become integers by truncation, and saturate."""
        return self._with(self._array.convert(_dtypes.type_of(dtype)))

    def copy(self) -> "Tensor":
        """A tensor that shares no elements with this one."""
        return self.astype(self.dtype)

    def to(self, device: str | None) -> "Tensor":
        """A copy on another device."""
        on = context(device)
        return Tensor(native.transfer(self._array, on), on)

    # Views.

    def reshape(self, *shape: Shape) -> "Tensor":
        """A view if the strides allow one, and otherwise a copy. One size may be -1."""
        return self._with(self._array.reshape([n for part in shape for n in shape_of(part)], True))

    def ravel(self) -> "Tensor":
        """With one axis, in C order."""
        return self.reshape(-1)

    def transpose(self, *axes: Shape) -> "Tensor":
        """With the axes in this order, or else reversed."""
        order = [n for part in axes for n in shape_of(part)] or list(range(self.ndim))[::-1]
        return self._with(self._array.permute(order))

    @property
    def T(self) -> "Tensor":
        """With the axes reversed."""
        return self.transpose()

    def squeeze(self, axis: AxisChoice = None) -> "Tensor":
        """Without these axes of size 1, or without all such."""
        return self._with(self._array.squeeze(_axes(axis)))

    def broadcast_to(self, shape: Shape) -> "Tensor":
        """Its elements repeat, so it cannot be written."""
        return self._with(self._array.expand(shape_of(shape)))

    def unfold(self, axis: int, size: int, step: int = 1) -> "Tensor":
        """Windows of `size` elements, `step` apart. A new last axis runs within each."""
        return self._with(self._array.unfold(axis, size, step))

    def diagonal(self, offset: int = 0) -> "Tensor":
        """Of the last two axes; above the main one for a positive offset."""
        return self._with(self._array.diagonal(offset))

    # Subscripts.

    def _select(self, key: object) -> _indexing.Selection | native.Array:
        """An array is a mask of the whole tensor."""
        parts: list[Any] = list(key) if isinstance(key, tuple) else [key]
        mask_length = None
        for at, part in enumerate(parts):
            if not isinstance(part, Tensor | np.ndarray | list | tuple | bool | np.bool_):
                continue
            if not isinstance(part, Tensor):
                part = upload(part, None if np.size(part) else np.int64, self._context)
            if part.dtype == bool:
                if len(parts) == 1 and part.shape == self.shape:
                    return part._array
                if part.ndim != 1:
                    raise IndexError(
                        f"a mask of {part.shape} fits no axis, nor the shape {self.shape}"
                    )
                mask_length = len(part)
                part = upload(np.flatnonzero(part.numpy()), None, self._context)
            elif part.dtype.kind != "i":
                raise IndexError(f"indices must be integers or truth values, not {part.dtype}")
            parts[at] = part._array
        selection = _indexing.select(self._array, parts)
        if mask_length is not None and mask_length != selection.view.shape[selection.axis]:
            raise IndexError(f"a mask of {mask_length} does not fit its axis of {self.shape}")
        return selection

    def __getitem__(self, key: object) -> "Tensor":
        chosen = self._select(key)
        if isinstance(chosen, native.Array):
            return self._with(self._array.masked_select(chosen))
        view, axis, indices = chosen
        return self._with(view if indices is None else view.take(axis, indices, False))

    def __setitem__(self, key: object, value: Operand) -> None:
        chosen = self._select(key)
        source = meet([self, value])[1][1][0], self._array.type
        if not isinstance(chosen, native.Array):
            view, axis, indices = chosen
            view.assign(source) if indices is None else view.put(axis, indices, source, False)
        elif not isinstance(source[0], native.Array) or not source[0].shape:
            operands = [(chosen, BOOL), source, (self._array, source[1])]
            self._array.assign((native.operate("where", source[1], operands), source[1]))
        else:
            flat = self.copy().ravel()
            flat[np.flatnonzero(self._with(chosen).numpy())] = self._with(source[0])
            self[...] = flat.reshape(self.shape)

    def __iter__(self) -> Iterator["Tensor"]:
        return (self[index] for index in range(len(self)))

    def take_along_axis(self, indices: Operand, axis: int) -> "Tensor":
        """For each of the indices, the element at that place along the axis."""
        places = indices if isinstance(indices, Tensor) else upload(indices, None, self._context)
        if places.dtype.kind != "i":
            raise IndexError(f"indices must be integers, not {places.dtype}")
        return self._with(self._array.take(axis, places._array, True))

    # Element by element.

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __mul__, __rmul__, __imul__ = _operators("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide", "real")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("pow")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __lt__, __gt__ = _operators("less", "test")[:2]
    __le__, __ge__ = _operators("less_equal", "test")[:2]
    __eq__ = _operators("equal", "test")[0]  # type: ignore[assignment]
    __ne__ = _operators("not_equal", "test")[0]  # type: ignore[assignment]
    __hash__ = None  # type: ignore[assignment]

    def __neg__(self) -> "Tensor":
        return operate("neg", "same", self)

    def __pos__(self) -> "Tensor":
        return self.copy()

    def __abs__(self) -> "Tensor":
        return operate("abs", "same", self)

    def __invert__(self) -> "Tensor":
        return operate("invert", "same", self)

    def __matmul__(self, other: Operand) -> "Tensor":
        return matmul(self, other)

    def __rmatmul__(self, other: Operand) -> "Tensor":
        return matmul(other, self)

    def map(self, expression: str, *others: Operand, dtype: DTypeLike | None = None) -> "Tensor":
        """An OpenCL C expression, in which `x` is this tensor's element.

        `y`, `z` and `w` are those of up to three more operands. The result has this tensor's type,
        unless `dtype` says otherwise.
        """
        if len(others) > 3:
            raise InputError(f"map takes up to 3 more operands, not {len(others)}")
        result = _dtypes.type_of(self.dtype if dtype is None else dtype)
        return self._with(native.map(expression, result, meet([self, *others])[1]))

    # Reductions.

    def _reduce(self, name: str, axis: AxisChoice, keepdims: bool) -> "Tensor":
        return self._with(native.reduce(name, self._array, _axes(axis), keepdims))

    def sum(self, axis: AxisChoice = None, *, keepdims: bool = False) -> "Tensor":
        """Integers add up as int64."""
        return self._reduce("sum", axis, keepdims)

    def prod(self, axis: AxisChoice = None, *, keepdims: bool = False) -> "Tensor":
        """Only the final value can overflow."""
        return self._reduce("prod", axis, keepdims)

    def mean(self, axis: AxisChoice = None, *, keepdims: bool = False) -> "Tensor":
        """That of integers is float64."""
        return self._reduce("mean", axis, keepdims)

    def min(self, axis: AxisChoice = None, *, keepdims: bool = False) -> "Tensor":
        """NaN if there is one."""
        return self._reduce("min", axis, keepdims)

    def max(self, axis: AxisChoice = None, *, keepdims: bool = False) -> "Tensor":
        """NaN if there is one."""
        return self._reduce("max", axis, keepdims)

    def argmin(self, axis: AxisChoice = None, *, keepdims: bool = False) -> "Tensor":
        """The first such place, or the first NaN. Over several axes it counts in C order."""
        return self._reduce("argmin", axis, keepdims)

    def argmax(self, axis: AxisChoice = None, *, keepdims: bool = False) -> "Tensor":
        """The first such place, or the first NaN. Over several axes it counts in C order."""
        return self._reduce("argmax", axis, keepdims)

    def all(self, axis: AxisChoice = None, *, keepdims: bool = False) -> "Tensor":
        """Whether no element is zero."""
        return self._reduce("all", axis, keepdims)

    def any(self, axis: AxisChoice = None, *, keepdims: bool = False) -> "Tensor":
        """Whether some element is not zero."""
        return self._reduce("any", axis, keepdims)

    def var(self, axis: AxisChoice = None, *, ddof: float = 0, keepdims: bool = False) -> "Tensor":
        """The divisor is the count less `ddof`."""
        return self._with(native.variance(self._array, _axes(axis), ddof, keepdims))

    def std(self, axis: AxisChoice = None, *, ddof: float = 0, keepdims: bool = False) -> "Tensor":
        """The square root of `var`."""
        return operate("sqrt", "real", self.var(axis, ddof=ddof, keepdims=keepdims))

    def norm(self, ord: float = 2, axis: AxisChoice = None, *, keepdims: bool = False) -> "Tensor":
        """The vector norm of any order. Of a matrix, 2 is Frobenius's."""
        return self._with(native.norm(self._array, ord, _axes(axis), keepdims))

    def cumsum(self, axis: int | None = None) -> "Tensor":
        """Without an axis, of the flattened tensor."""
        return self._with(native.accumulate("sum", self._array, axis))

    def cumprod(self, axis: int | None = None) -> "Tensor":
        """Without an axis, of the flattened tensor."""
        return self._with(native.accumulate("prod", self._array, axis))


def _unpickle(values: NDArray[Any]) -> Tensor:
    return upload(values, None, context())


def as_tensors(operands: Sequence[Operand]) -> tuple[Context, list[native.Array], int]:
    """As `meet`, where numbers too must be tensors."""
    on = _context_of(operands)
    arrays = [(x if isinstance(x, Tensor) else upload(x, None, on))._array for x in operands]
    return on, arrays, reduce(_dtypes.promote, [array.type for array in arrays], BOOL)


def matmul(a: Operand, b: Operand) -> Tensor:
    """As NumPy's: for vectors, matrices, and batches of matrices that broadcast."""
    on, (left, right), common = as_tensors([a, b])
    return Tensor(native.matmul(left, right, common), on)
