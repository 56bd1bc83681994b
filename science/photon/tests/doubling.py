"""Solves the three published cases by adding and doubling, which has no random error.

The tests and docs/photon.md quote what it prints. It shares nothing with science/photon.
"""

import importlib
from functools import reduce
from typing import Any

np: Any = importlib.import_module("numpy")

# Matrices that take power in each direction to what is reflected and transmitted: for light from
# above, then from below.
Slab = tuple[Any, Any, Any, Any]
Layer = tuple[float, float, float, float]  # mu_a, mu_s, g, thickness

ANGLES = 32
ORDERS = 160
DOUBLINGS = 30


def going_down(upper: Slab, lower: Slab) -> Any:
    """Between two slabs that are lit from above, after all reflections."""
    return np.linalg.solve(np.eye(len(upper[0])) - upper[2] @ lower[0], upper[1])


def stacked(upper: Slab, lower: Slab) -> Slab:
    down = going_down(upper, lower)
    up = going_down(lower[2:] + lower[:2], upper[2:] + upper[:2])
    return (
        upper[0] + upper[3] @ lower[0] @ down,
        lower[1] @ down,
        lower[2] + lower[1] @ upper[2] @ up,
        upper[3] @ up,
    )


def directions(n: float) -> tuple[Any, Any]:
    """Cosines and weights: those that are trapped, those that can leave, and the beam's."""
    points, weights = np.polynomial.legendre.leggauss(ANGLES)
    points, weights = (points + 1) / 2, weights / 2
    critical = np.sqrt(1 - 1 / n**2)
    leaving = np.sqrt(1 - (1 - points**2) / n**2)
    first = 0 if n > 1 else ANGLES
    cosines = np.r_[points * critical, leaving, 1]
    return cosines[first:], np.r_[weights * critical, weights * points / leaving / n**2, 0][first:]


def turbid(layer: Layer, cosines: Any, weights: Any) -> Slab:
    mu_a, mu_s, g, thickness = layer
    orders = np.arange(ORDERS + 1)
    legendre = np.polynomial.legendre.legvander(cosines, ORDERS)
    on, back = (
        weights[:, None] * (legendre * (orders + 0.5) * (way * g) ** orders @ legendre.T)
        for way in (1, -1)
    )
    on += np.diag(1 - (on + back).sum(0))
    paths, same = thickness / 2**DOUBLINGS / cosines, np.eye(len(cosines))
    reflected, passed = back * mu_s * paths, same + (on * mu_s - same * (mu_a + mu_s)) * paths
    slab = (reflected, passed, reflected, passed)
    for _ in range(DOUBLINGS):
        slab = stacked(slab, slab)
    return slab


def solve(name: str, n: float, layers: list[Layer]) -> None:
    inner, weights = directions(n)
    outer = np.sqrt(np.maximum(1 - n**2 * (1 - inner**2), 0))
    across = (n * inner - outer) / (n * inner + outer)
    within = (inner - n * outer) / (inner + n * outer)
    fresnel = (across**2 + within**2) / 2
    surface = (np.diag(fresnel), np.diag(1 - fresnel), np.diag(fresnel), np.diag(1 - fresnel))
    slabs = [surface, *(turbid(layer, inner, weights) for layer in layers), surface]

    net = []
    for plane in range(1, len(slabs)):
        upper, lower = reduce(stacked, slabs[:plane]), reduce(stacked, slabs[plane:])
        down = going_down(upper, lower)[:, -1]
        net.append(down.sum() - (lower[0] @ down).sum())
    print(
        f"{name}: diffuse reflectance {1 - fresnel[-1] - net[0]:.6f}, "
        f"transmittance {net[-1]:.6f}, absorbed {np.round(-np.diff(net), 6)}"
    )


if __name__ == "__main__":
    solve("van de Hulst", 1, [(10, 90, 0.75, 0.02)])
    solve("Giovanelli", 1.5, [(10, 90, 0, 0.5)])
    solve("three layers", 1.37, [(1, 100, 0.9, 0.1), (1, 10, 0, 0.1), (2, 10, 0.7, 0.2)])
