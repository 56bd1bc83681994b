"""Functions of elements. Operands are tensors, arrays or numbers, and broadcast."""

from collections.abc import Callable

from .._science._native import tensor as native
from ._dtypes import BOOL
from ._tensor import Operand, Rule, Tensor, as_tensors, meet, operate

_RESULTS = {"same": "in its own type", "real": "as a real number", "test": "as a truth value"}


def _of_one(name: str, rule: Rule) -> Callable[[Operand], Tensor]:
    def function(x: Operand, /) -> Tensor:
        return operate(name, rule, x)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"{name}(x) of each element, {_RESULTS[rule]}."
    return function


def _of_two(name: str, rule: Rule) -> Callable[[Operand, Operand], Tensor]:
    def function(x: Operand, y: Operand, /) -> Tensor:
        return operate(name, rule, x, y)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"{name}(x, y) of each pair of elements, {_RESULTS[rule]}."
    return function


sqrt = _of_one("sqrt", "real")
rsqrt = _of_one("rsqrt", "real")
cbrt = _of_one("cbrt", "real")
reciprocal = _of_one("reciprocal", "real")
exp = _of_one("exp", "real")
exp2 = _of_one("exp2", "real")
expm1 = _of_one("expm1", "real")
log = _of_one("log", "real")
log2 = _of_one("log2", "real")
log10 = _of_one("log10", "real")
log1p = _of_one("log1p", "real")
sin = _of_one("sin", "real")
cos = _of_one("cos", "real")
tan = _of_one("tan", "real")
asin = _of_one("asin", "real")
acos = _of_one("acos", "real")
atan = _of_one("atan", "real")
sinh = _of_one("sinh", "real")
cosh = _of_one("cosh", "real")
tanh = _of_one("tanh", "real")
asinh = _of_one("asinh", "real")
acosh = _of_one("acosh", "real")
atanh = _of_one("atanh", "real")
erf = _of_one("erf", "real")
erfc = _of_one("erfc", "real")
lgamma = _of_one("lgamma", "real")
sigmoid = _of_one("sigmoid", "real")
abs = _of_one("abs", "same")
sign = _of_one("sign", "same")
square = _of_one("square", "same")
floor = _of_one("floor", "same")
ceil = _of_one("ceil", "same")
round = _of_one("round", "same")
trunc = _of_one("trunc", "same")
isnan = _of_one("isnan", "test")
isinf = _of_one("isinf", "test")
isfinite = _of_one("isfinite", "test")
minimum = _of_two("minimum", "same")
maximum = _of_two("maximum", "same")
fmod = _of_two("fmod", "same")
atan2 = _of_two("atan2", "real")
hypot = _of_two("hypot", "real")
copysign = _of_two("copysign", "real")


def clip(x: Operand, low: Operand, high: Operand) -> Tensor:
    """Each element, or the bound that it lies beyond."""
    return operate("clamp", "same", x, low, high)


def where(condition: Operand, if_true: Operand, if_false: Operand) -> Tensor:
    """Each element from one operand or the other."""
    given = [each for each in (if_true, if_false) if isinstance(each, Tensor)]
    on, (mask, *_), _ = as_tensors([condition, *given])
    _, choices, common = meet([if_true, if_false], on)
    operands = [(mask, BOOL), *((value, common) for value, _ in choices)]
    return Tensor(native.operate("where", common, operands), on)
