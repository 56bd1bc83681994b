"""Draws measurements and fits with Matplotlib."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .._science import Axes, new_axes

if TYPE_CHECKING:
    from ._data import Data
    from ._results import Curve
    from ._series import SeriesResult


def _plain(text: str) -> str:
    """Matplotlib reads what lies between dollar signs as mathematics."""
    return text.replace("$", r"\$")


def _plot_map(data: Data, curve: Curve | None, ax: Axes) -> None:
    assert data.qy is not None
    if curve is None:
        dots = ax.scatter(data.q, data.qy, 4, data.intensity, norm="log", marker="s")
    else:
        most = float(np.abs(curve.residuals).max())
        dots = ax.scatter(
            data.q, data.qy, 4, curve.residuals, cmap="RdBu_r", vmin=-most, vmax=most, marker="s"
        )
    ax.figure.colorbar(dots, ax=ax, label="I" if curve is None else "residual")
    ax.set(xlabel="qx (1/Å)", ylabel="qy (1/Å)", aspect="equal")


def plot_curves(
    measured: Sequence[Data], fitted: Sequence[Curve], title: str = "", ax: Axes | None = None
) -> Axes:
    """`fitted` is empty, or has a curve for each measurement. A fitted map shows its residuals."""
    is_map = any(data.qy is not None for data in measured)
    if is_map and len(measured) > 1:
        raise ValueError("plot() draws several curves, but only one map")
    below = None
    if ax is None and fitted and not is_map:
        figure = new_axes(None).figure
        figure.clear()
        ax, below = figure.subplots(2, sharex=True, gridspec_kw={"height_ratios": (3, 1)})
        below.axhline(0, color="grey", linewidth=0.8)
        below.set(ylabel="data - fit" if measured[0].error is None else "(data - fit) / error")
    ax = new_axes(ax)
    ax.set_title(_plain(title), fontsize="medium")
    if is_map:
        _plot_map(measured[0], fitted[0] if fitted else None, ax)
        return ax
    for i, data in enumerate(measured):
        label = _plain(data.name) or f"measurement {i + 1}"
        dots = ax.errorbar(data.q, data.intensity, data.error, fmt=".", alpha=0.6, label=label)
        if fitted:
            order = np.argsort(data.q)
            ax.plot(data.q[order], fitted[i].intensity[order], "k", linewidth=1, zorder=3)
        if below:
            below.plot(data.q, fitted[i].residuals, ".", color=dots.lines[0].get_color())
    unit = _plain(measured[0].intensity_unit)
    ax.set(xscale="log", yscale="log", ylabel=f"I ({unit})" if unit else "I")
    (below or ax).set_xlabel("q (1/Å)")
    if len(measured) > 1:
        ax.legend()
    return ax


def plot_series(series: SeriesResult, name: str, xlabel: str, ax: Axes | None) -> Axes:
    ax = new_axes(ax)
    kept = series.converged & np.isfinite(series.uncertainties[name])
    ax.errorbar(
        series.x[kept], series.values[name][kept], series.uncertainties[name][kept], fmt="."
    )
    unit = _plain(series.units[name].replace("Ang", "Å"))
    ax.set(xlabel=xlabel, ylabel=f"{name} ({unit})" if unit else name)
    return ax
