"""Models as plain callables."""

from __future__ import annotations

import functools
import inspect
import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._errors import InputError
from .._science import Path, table_html, table_text
from .._science._native import scattering as native
from ._calculators import Loan, Recipe
from ._data import Array, Data, column

Setting = float | str
Precision = Literal["double", "float"]


class Parameter(NamedTuple):
    """A row of a model's table. Only a `kind` of "size" or "angle" can have dispersity."""

    name: str
    unit: str
    default: float
    lower: float
    upper: float
    kind: str
    description: str


def models() -> list[str]:
    """The names of the built-in models."""
    return native.built_in_models()


class Model:
    """A model as a function of q and its parameters, for SciPy, lmfit, bumps and the like.

    `name` is a built-in model or a model file's path, or several joined by @, * and +, as in
    "sphere@hardsphere+power_law". `settings` replace its defaults. `arguments` are the parameters
    that its signature shows, in the order in which it takes them by position; by default, all.

    >>> sphere = Model("sphere", ["scale", "radius"], radius_pd=0.1, background=0)
    >>> scipy.optimize.curve_fit(sphere, q, intensity, p0=[1, 55], bounds=sphere.bounds)

    `device` is as SUREFOOT_DEVICE. `cutoff` leaves out the points of the dispersity mesh whose
    weight is no more than that. Any thread may call a model, and it can be pickled.
    """

    def __init__(
        self,
        name: Path,
        /,
        arguments: Sequence[str] | None = None,
        *,
        device: str | None = None,
        precision: Precision = "double",
        cutoff: float = 0,
        **settings: Setting,
    ) -> None:
        if precision not in ("double", "float"):
            raise InputError(f'the precision is "double" or "float", not {precision!r}')
        self._recipe = Recipe.of(os.fsdecode(name), device, precision, cutoff)
        own = self._recipe.model
        self.name: str = own.name
        self.description: str = own.description
        self.settings: Mapping[str, Setting] = settings
        self.parameters = {row[0]: Parameter(*row) for row in own.table(settings, None)}
        self._arguments = [
            Parameter(*row)
            for row in own.table(
                settings, list(self.parameters if arguments is None else arguments)
            )
        ]
        self._names = [each.name for each in self._arguments]
        self.__name__ = self.name

    @property
    def __signature__(self) -> inspect.Signature:
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        rest = [
            inspect.Parameter(each.name, kind, default=each.default) for each in self._arguments
        ]
        return inspect.Signature([inspect.Parameter("q", kind), *rest])

    @property
    def bounds(self) -> tuple[list[float], list[float]]:
        """The least and the greatest values of the arguments."""
        return [each.lower for each in self._arguments], [each.upper for each in self._arguments]

    def __call__(self, q: ArrayLike | Data, *values: float, **settings: Setting) -> Array:
        """The intensity at each q, in its shape.

        Give `Data` for its points and its resolution, or `qy=` for I(qx, qy). `dq`, `dq_across`,
        `slit_length` and `slit_width` smear as they do in `Data`.
        """
        if values:
            if len(values) > len(self._names):
                raise TypeError(f"{self.name} takes q and then {', '.join(self._names)}")
            settings = dict(**dict(zip(self._names, values, strict=False)), **settings)
        return _intensity(self._recipe, q, {**self.settings, **settings})

    def __reduce__(self) -> tuple[Any, ...]:
        _, name, _, device, precision, cutoff = self._recipe
        options: dict[str, Any] = {
            "device": device,
            "precision": precision,
            "cutoff": cutoff,
            **self.settings,
        }
        return functools.partial(Model, name, self._names, **options), ()

    def _rows(self) -> list[list[str]]:
        return [list(Parameter._fields)] + [
            [name, unit, f"{value:g}", f"{lower:g}", f"{upper:g}", kind, about]
            for name, unit, value, lower, upper, kind, about in self.parameters.values()
        ]

    def __repr__(self) -> str:
        return table_text(f"{self.name}: {self.description}", self._rows())

    def _repr_html_(self) -> str:
        return table_html(f"{self.name}: {self.description}", self._rows())


ModelLike = Model | Path

_POINTS = frozenset(("qy", "dq", "dq_across", "slit_length", "slit_width"))
_OPTIONS = frozenset(("device", "precision"))


def take_options(settings: dict[str, Any]) -> dict[str, Any]:
    """Removes the keywords that say where and how to compute."""
    return {name: settings.pop(name) for name in _OPTIONS & settings.keys()}


def as_model(model: ModelLike, options: Mapping[str, Any]) -> Model:
    if not isinstance(model, Model):
        return Model(model, **options)
    if options:
        raise InputError(f"a Model has its own {min(options)}: give that to Model()")
    return model


def _intensity(recipe: Recipe, q: ArrayLike | Data, settings: dict[str, Any]) -> Array:
    columns: dict[str, Any] = {}
    if isinstance(q, Data):
        columns = {name: getattr(q, name) for name in _POINTS}
        q = q.q
    array = np.asarray(q, float)
    if not _POINTS.isdisjoint(settings):
        for name in _POINTS & settings.keys():
            values = settings.pop(name)
            columns[name] = None if values is None else column(name, values, array.shape)
    if array.size == 0:
        return np.empty(array.shape)
    with Loan(recipe) as calculator:
        return calculator.evaluate(array.ravel(), columns, settings).reshape(array.shape)


def evaluate(model: ModelLike, q: ArrayLike | Data, /, **settings: Any) -> Array:
    """A model's intensity at each q, as `Model(model)(q, **settings)`.

    A size or an angle X also has X_pd (its width), X_pd_n, X_pd_nsigma and X_pd_type. A model is
    compiled when it is first used, and then kept. `device` and `precision` are as for `Model`.

    >>> evaluate("cylinder", q, radius=20, radius_pd=0.1, radius_pd_type="schulz", dq=0.05 * q)
    """
    if isinstance(model, Model) or not _OPTIONS.isdisjoint(settings):
        chosen = as_model(model, take_options(settings))
        return chosen(q, **settings)
    return _intensity(Recipe.of(os.fsdecode(model), None, "double", 0), q, settings)
