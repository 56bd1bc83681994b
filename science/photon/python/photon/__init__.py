"""Monte Carlo transport of light in tissue. Lengths are in cm, and coefficients in 1/cm.

skin = photon.Material(mu_a=0.5, mu_s=357, g=0.9, n=1.4)
result = photon.run(photon.Scene([photon.Layer(0.1, skin)]), photons=10**5)
result = photon.run("vessel.toml")
"""

from ._results import Profile, Region, Result, Surface
from ._scene import (
    Cuboid,
    Cylinder,
    Ellipsoid,
    Grid,
    Layer,
    Material,
    Mesh,
    Profiles,
    Scene,
    Solid,
    Source,
    Sphere,
)
from ._simulation import Simulation, load, load_all, run

__all__ = [
    "Cuboid",
    "Cylinder",
    "Ellipsoid",
    "Grid",
    "Layer",
    "Material",
    "Mesh",
    "Profile",
    "Profiles",
    "Region",
    "Result",
    "Scene",
    "Simulation",
    "Solid",
    "Source",
    "Sphere",
    "Surface",
    "load",
    "load_all",
    "run",
]
