#!/usr/bin/env python3
"""Fits the polynomials of the inline maths, and splits its constants.

Needs mpmath. Run `fit_polynomials.py > polynomials.h` after changing it.
"""

import textwrap
from collections.abc import Callable
from typing import Any

import mpmath as mp  # type: ignore

Real = Any  # mpmath declares no types.
Function = Callable[[Real], Real]

mp.mp.dps = 60
PRECISION = {"float": 24, "double": 53}
GRID_POINTS = 400


def rounded(value: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +value


def literal(value: Real, kind: str) -> str:
    mantissa, exponent = float(value).hex().split("p")
    return f"{mantissa.rstrip('0').rstrip('.')}p{exponent}{'f' if kind == 'float' else ''}"


def peaks(errors: list[Real], count: int) -> list[int]:
    """The indices of `count` extremes whose signs alternate, or of as many as there are."""
    found: list[int] = []
    for index, error in enumerate(errors):
        if not found or (error > 0) != (errors[found[-1]] > 0):
            found.append(index)
        elif abs(error) > abs(errors[found[-1]]):
            found[-1] = index
    while len(found) > count:
        found.pop(0 if abs(errors[found[0]]) < abs(errors[found[-1]]) else -1)
    return found


def remez(rows: list[list[Real]], targets: list[Real]) -> list[Real]:
    """The coefficients that minimise the largest |row . coefficients - target|."""
    terms = len(rows[0])
    nodes = [(2 * i + 1) * len(rows) // (2 * terms + 2) for i in range(terms + 1)]
    best, least = [], mp.inf
    for _ in range(8):
        system = mp.matrix([[*rows[node], (-1) ** i] for i, node in enumerate(nodes)])
        solution = list(mp.lu_solve(system, [targets[node] for node in nodes]))[:terms]
        errors = [
            mp.fdot(row, solution) - target for row, target in zip(rows, targets, strict=True)
        ]
        worst = max(map(abs, errors))
        if worst < least:
            best, least = solution, worst
        nodes, previous = peaks(errors, terms + 1), nodes
        if nodes == previous or len(nodes) <= terms:
            break
    return best


def fit(
    function: Function, weight: Function, low: Real, high: Real, terms: int, kind: str
) -> tuple[list[Real], Real]:
    """The coefficients, rounded to `kind`, and the largest weighted error that they leave.

    On an interval without negative numbers, the later coefficients are fitted again to make up for
    each rounding. Elsewhere the remaining powers are too alike for the exchange to settle.
    """
    angles = (mp.pi * (i + 0.5) / GRID_POINTS for i in range(GRID_POINTS))
    grid = [low + (high - low) * (1 - mp.cos(angle)) / 2 for angle in angles]
    rows = [[abs(weight(x)) * x**power for power in range(terms)] for x in grid]
    targets = [abs(weight(x)) * function(x) for x in grid]
    exact = remez(rows, targets)
    coefficients = []
    for _ in range(terms):
        coefficients.append(rounded(exact[0], PRECISION[kind]))
        targets = [
            target - row[0] * coefficients[-1] for row, target in zip(rows, targets, strict=True)
        ]
        rows = [row[1:] for row in rows]
        if rows[0]:
            exact = remez(rows, targets) if low >= 0 else exact[1:]
    return coefficients, max(map(abs, targets))


def emit(comment: str, declaration: str, values: list[str]) -> None:
    body = f"return polynomial(x, {', '.join(values)});"
    lines = textwrap.wrap(body, 100, initial_indent="  ", subsequent_indent="      ")
    print(f"\n/// {comment}\ninline {declaration} {{", *lines, "}", sep="\n")


def polynomial(
    name: str,
    formula: str,
    whole: Function,
    head: Function,
    factor: Function,
    low: float,
    high: float,
    **terms: int,
) -> None:
    """Emits P, where whole(x) = head(x) + factor(x) P(x), with the least relative error."""
    for kind, count in terms.items():
        coefficients, error = fit(
            lambda x: (whole(x) - head(x)) / factor(x),
            lambda x: factor(x) / whole(x),
            mp.mpf(low),
            mp.mpf(high),
            count,
            kind,
        )
        emit(
            f"{formula}, within 2^{float(mp.log(error, 2)):.1f} for x in [{low}, {high}].",
            f"{kind} {name}({kind} x)",
            [literal(c, kind) for c in coefficients],
        )


def odd_polynomial(name: str, formula: str, function: Function, high: float, **terms: int) -> None:
    """Emits P, where function(r) = r + r^3 P(r^2)."""
    formula = f"{formula} = r + r^3 P(x) with x = r^2"
    polynomial(
        name, formula, lambda x: function(mp.sqrt(x)), mp.sqrt, lambda x: x**1.5, 0, high, **terms
    )


def pieces(name: str, value: Real, kind: str, *widths: int) -> None:
    """Emits `value` as a sum of numbers that have so many significant bits."""
    for index, bits in enumerate(widths):
        piece = rounded(value, bits)
        value -= piece
        declaration = f"template <> inline constexpr {kind} {name}_{index}<{kind}>"
        print(f"{declaration} = {literal(piece, kind)};")


def constant(name: str, comment: str, value: Real, **widths: tuple[int, ...]) -> None:
    print(f"\n// {comment}")
    for index in range(max(map(len, widths.values()))):
        print(f"template <typename T> constexpr T {name}_{index} = T();")
    for kind, bits in widths.items():
        pieces(name, value, kind, *bits)


def constants() -> None:
    full = {"float": (24, 24), "double": (53, 53)}
    short = {"float": (15, 24), "double": (41, 53)}
    exact = "the first piece times any exponent is exact"
    constant("half_pi", "pi / 2", mp.pi / 2, float=(24, 24, 24), double=(53, 53, 53))
    constant("short_half_pi", "pi / 2, for products with 20 bits", mp.pi / 2, double=(33,) * 4)
    constant("ln_2", f"ln 2: {exact}", mp.log(2), **short)
    constant("ln_10", "ln 10", mp.log(10), **full)
    constant("log2_e", "1 / ln 2", 1 / mp.log(2), **full)
    constant("log10_e", "1 / ln 10", 1 / mp.log(10), **full)
    constant("two_thirds", "2 / 3", mp.mpf(2) / 3, double=(53, 53))


def polynomials() -> None:
    odd_polynomial("sin_tail", "sin r", mp.sin, 0.63, float=3, double=6)
    cos: tuple[Function, Function, Function] = (
        lambda x: mp.cos(mp.sqrt(x)),
        lambda x: 1,
        lambda x: x,
    )
    polynomial("cos_tail", "cos r = 1 + x P(x) with x = r^2", *cos, 0, 0.63, float=4, double=7)
    odd_polynomial("asin_tail", "asin r", mp.asin, 0.25, float=5, double=12)
    odd_polynomial("atan_tail", "atan r", mp.atan, 1, float=8, double=20)

    linear: tuple[Function, Function] = (lambda x: x, lambda x: x * x)
    exp = ("e^x - 1 = x + x^2 P(x)", mp.expm1, *linear, -0.3467, 0.3467)
    polynomial("exp_tail", *exp, float=5, double=10)
    polynomial("rough_exp_tail", *exp, double=6)

    polynomial("log_tail", "ln(1 + x) = x + x^2 P(x)", mp.log1p, *linear, -0.293, 0.4143, float=9)
    odd_polynomial("atanh_tail", "atanh r", mp.atanh, 0.02944, double=7)
    odd_polynomial("rough_atanh_tail", "atanh r", mp.atanh, 0.02944, double=4)
    polynomial(
        "fine_atanh_tail",
        "2 atanh r = 2r + 2r^3/3 + r^5 P(x) with x = r^2",
        lambda x: 2 * mp.atanh(mp.sqrt(x)),
        lambda x: 2 * mp.sqrt(x) * (1 + x / 3),
        lambda x: x**2.5,
        0,
        0.02944,
        double=7,
    )


if __name__ == "__main__":
    print("// Written by fit_polynomials.py.\n// clang-format off\n#pragma once\n")
    print('#include "numbers.h"')
    constants()
    polynomials()
