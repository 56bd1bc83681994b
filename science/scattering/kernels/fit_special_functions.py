"""Prints polynomials.cl: the near-minimax fits behind special.cl. It needs mpmath."""

from collections.abc import Callable
from typing import Any

import mpmath as mp  # type: ignore[import-not-found,import-untyped,unused-ignore]


def sine(t: Any) -> Any:
    """sin(2 pi r) / r, where t = r^2"""
    return 2 * mp.pi * mp.sinc(2 * mp.pi * mp.sqrt(t))


def sphere(t: Any) -> Any:
    """3 (sin x - x cos x) / x^3, where t = x^2"""
    return mp.hyp0f1(2.5, -t / 4)


def disc(t: Any) -> Any:
    """2 J1(x) / x, where t = x^2 / 32 - 1"""
    return mp.hyp0f1(2, -8 * (t + 1))


def hankel(t: Any) -> Any:
    x = 1 / mp.sqrt(t)
    return mp.hankel1(1, x) * mp.expj(mp.pi / 4 - x) * 1j


def modulus(t: Any) -> Any:
    """M, where 2 J1(x) / x = M x^-1.5 sin(x - pi/4 + 2 pi P / x) and t = 1 / x^2"""
    return 2 * abs(hankel(t)) / mp.root(t, 4)


def phase(t: Any) -> Any:
    """P, likewise"""
    return mp.arg(hankel(t)) / mp.sqrt(t) / (2 * mp.pi)


def exp2(t: Any) -> Any:
    """2^t"""
    return mp.power(2, t)


def si(t: Any) -> Any:
    """Si(x) / x, where t = x^2 / 32 - 1"""
    return mp.hyp1f2(0.5, 1.5, 1.5, -8 * (t + 1))


def auxiliary(t: Any) -> Any:
    x = 1 / mp.sqrt(t)
    return mp.expj(x) * mp.e1(1j * x) * x


def si_f(t: Any) -> Any:
    """F, where Si(x) = pi/2 - F cos(x) / x - G sin(x) / x^2 and t = 1 / x^2"""
    return -auxiliary(t).imag


def si_g(t: Any) -> Any:
    """G, likewise"""
    return auxiliary(t).real / mp.sqrt(t)


def estrin(function: Callable[[Any], Any], interval: list[float], tolerance: float) -> str:
    """By Estrin's scheme: Horner's is one long chain, and leaves a processor waiting."""
    for count in range(2, 30):
        terms, error = mp.chebyfit(function, interval, count, error=True)
        if error < tolerance:
            break
    parts = [repr(float(term)) for term in reversed(terms)]
    code, power = "", "t"
    for level in "abcde":
        if len(parts) == 2:
            break
        pairs = [parts[i : i + 2] for i in range(0, len(parts), 2)]
        parts = [f"{level}{i}" for i in range(len(pairs))]
        for name, pair in zip(parts, pairs, strict=True):
            code += f"  const real {name} = {f' + {power} * '.join(pair)};\n"
        code += f"  const real t{level} = {power} * {power};\n"
        power = f"t{level}"
    return code + f"  return {parts[0]} + {power} * {parts[1]};\n"


def main() -> None:
    mp.mp.dps = 40
    print("// Written by fit_special_functions.py.")
    fits: list[tuple[Callable[[Any], Any], list[float], float]] = [
        (sine, [0, 1 / 16], 4),
        (sphere, [0, 4], 1),
        (disc, [-1, 1], 1),
        (modulus, [1e-20, 1 / 64], 20),
        (phase, [1e-20, 1 / 64], 20),
        (exp2, [-0.5, 0.5], 1),
        (si, [-1, 1], 3),
        (si_f, [1e-20, 1 / 64], 300),
        (si_g, [1e-20, 1 / 64], 3000),
    ]
    for function, interval, slack in fits:
        print(f"\n// {function.__doc__}\nreal sas_{function.__name__}_polynomial(real t) {{")
        print("#if REAL_IS_DOUBLE\n" + estrin(function, interval, 3e-16 * slack), end="")
        print("#else\n" + estrin(function, interval, 1e-8 * slack), end="")
        print("#endif\n}")


if __name__ == "__main__":
    main()
