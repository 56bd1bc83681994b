"""Turns the libraries' errors into exceptions."""

import re

from .._errors import DeviceError, Error, InputError, KernelError

_KINDS = {"caller": InputError, "kernel": KernelError, "device": DeviceError, "internal": Error}

# The libraries' advice names the commands' flags.
_KEYWORDS = [
    (r"--binning (\d+) (\d+)", r"binning=(\1, \2)"),
    (r"--no-correlations", "correlations=False"),
    (r"--keep-marked", "keep_marked=True"),
    (r"--drop-invalid", "drop_invalid=True"),
    (r"--force", "overwrite=True"),
    (r"--skip-lines (\d+)", r"skip_lines=\1"),
    (r"--(data|npt|q|skip)-(set|azim|unit|lines)", r"\1_\2"),
    (r"--(columns|wavelength)", r"\1"),
]


def exception_for(fault: str, message: str) -> Error:
    if fault == "caller":
        for flag, keyword in _KEYWORDS:
            message = re.sub(rf"(?<= ){flag}\b", keyword, message)
    return _KINDS[fault](message)
