"""OpenCL that gives the right answer whatever the machine's drivers do.

    import surefoot
    surefoot.activate()
    import pyopencl

Importing this module does nothing else. The package surefoot-science adds the modules
`diffraction`, `scattering`, `photon` and `tensor`.
"""

from ._activation import TooLateError, activate, disable_drivers
from ._errors import DeviceError, Error, InputError, KernelError
from ._reports import Device, Diagnosis, Driver, Problem, devices, doctor

__version__ = "0.1.0"

__all__ = [
    "Device",
    "DeviceError",
    "Diagnosis",
    "Driver",
    "Error",
    "InputError",
    "KernelError",
    "Problem",
    "TooLateError",
    "activate",
    "devices",
    "disable_drivers",
    "doctor",
]
