"""Integrates frames from an area detector into powder patterns or cakes, with pyFAI's conventions.

integrate = diffraction.Integrator("setup.poni", npt=1000)
pattern = integrate(frame)
for pattern in integrate.series("run_master.h5"): ...
"""

from ._frames import Frame, Frames, read
from ._geometry import Geometry, detector_names
from ._integrator import Integrator
from ._pattern import Pattern
from ._saving import save

__all__ = [
    "Frame",
    "Frames",
    "Geometry",
    "Integrator",
    "Pattern",
    "detector_names",
    "read",
    "save",
]
