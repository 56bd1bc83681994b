"""Gives this process the environment that `surefoot run` gives a command."""

import importlib.util
import os
import re
import sys
import threading
import warnings
from pathlib import Path

from ._errors import Error
from ._programs import Setting, call, parse_environment

Changes = dict[bytes, bytes | None]
"""Variables to set or, with None, to remove."""

_lock = threading.Lock()


class TooLateError(Error):
    """OpenCL is in this process already, and may have read its settings. Nothing was changed."""


def _meaning(value: bytes | None) -> bytes | None:
    """One spelling for each state of a switch, so that another is not taken for a change."""
    if value and value.lower() in (b"true", b"yes", b"on"):
        return b"1"
    return b"0" if value and value.lower() in (b"false", b"no", b"off") else value


def _changes(settings: dict[str, Setting]) -> Changes:
    """What `surefoot run` would do to this process's environment."""
    before = dict(os.environb)
    after = parse_environment(call("run", settings, "--", "/usr/bin/env", "-0"))
    return {
        name: after.get(name)
        for name in before.keys() | after.keys()
        if name.startswith((b"OCL_ICD_", b"SUREFOOT_"))
        and _meaning(before.get(name)) != _meaning(after.get(name))
    }


def _loaded_library(name: bytes) -> str | None:
    """The path of a library in this process whose file name starts with `name`."""
    maps = Path("/proc/self/maps").read_bytes()
    found = re.search(rb"(?m) (/.*/" + name + rb"[^/\n]*)$", maps)
    return os.fsdecode(found[1]) if found else None


def _why_loader_is_fixed() -> str | None:
    """Why the OpenCL loader may have read its variables already, if it may."""
    if "pyopencl" in sys.modules:
        return "pyopencl is imported"
    loader = _loaded_library(b"libOpenCL")
    return loader and f"{loader} is loaded"


def _loader_sees_only_surefoot() -> bool:
    """True under `surefoot run`, even that of another install."""
    vendors = os.environ.get("OCL_ICD_VENDORS")
    if not vendors:
        return False
    try:
        files = [file.read_bytes() for file in Path(vendors).glob("*.icd") if file.is_file()]
    except OSError:
        return False
    libraries = [os.fsdecode(text).strip() for text in files] or [vendors]
    libraries += filter(None, os.environ.get("OCL_ICD_FILENAMES", "").split(":"))
    return all(name.endswith("/libsurefoot-icd.so") for name in libraries)


def _in_time(caller: str, changes: Changes, direct: bool) -> Changes:
    """The changes that are still needed. Raises if one of those can no longer take effect."""
    of_settings = {name: value for name, value in changes.items() if b"OCL_ICD_" not in name}
    if of_settings != changes and (cause := _why_loader_is_fixed()):
        if direct or not _loader_sees_only_surefoot():
            raise TooLateError(
                f"surefoot.{caller}() was called too late: {cause} already, so this process is not "
                "protected as asked. Call it before you import pyopencl or anything that uses "
                "OpenCL (in a notebook, restart the kernel first), or start the program with "
                "'surefoot run -- python ...'"
            )
        changes = of_settings
    if changes and _loaded_library(b"libsurefoot-icd"):
        raise TooLateError(
            f"surefoot.{caller}() was called too late to change "
            f"{', '.join(sorted(map(os.fsdecode, changes)))}: Surefoot read its settings when "
            "this process first listed the OpenCL platforms"
        )
    return changes


def _warn_of_bundled_drivers() -> None:
    """The loader in pyopencl's wheel reads that package's own folder, whatever it is told."""
    spec = None if "pyopencl" in sys.modules else importlib.util.find_spec("pyopencl")
    if spec is None or spec.origin is None:
        return
    for file in sorted(Path(spec.origin).parent.glob(".libs/*.icd")):
        warnings.warn(
            f"pyopencl will load the driver that {file} names into this process, where Surefoot "
            f"cannot guard it. Uninstall the package that put it there",
            RuntimeWarning,
            stacklevel=4,
        )


def _apply(caller: str, settings: dict[str, Setting]) -> None:
    with _lock:
        changes = _in_time(caller, _changes(settings), direct=bool(settings.get("direct")))
        if changes:
            _warn_of_bundled_drivers()
        for name, value in changes.items():
            if value is None:
                del os.environb[name]
            else:
                os.environb[name] = value


def activate(*, device: str | None = None, **settings: Setting) -> None:
    """Protects this process, and those that it starts, as `surefoot run` would.

    Call it before pyopencl is imported. The keywords are the flags of `surefoot run`, such as
    `device="gpu"` or `verify=True`. A call that would change nothing is allowed at any time.

    Raises `TooLateError` if the call can no longer take effect, and `Error` for a bad setting.
    """
    _apply("activate", {"device": device, **settings})


def disable_drivers() -> None:
    """Activates Surefoot with the CPU engine alone: no vendor library is opened, even to probe it.

    Raises `TooLateError` if that can no longer be promised.
    """
    _apply("disable_drivers", {"disable_drivers": True})
