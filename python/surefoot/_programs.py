"""Runs the `surefoot` program that this package carries, which has all the logic."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import NoReturn

from ._errors import Error

PROGRAM = os.path.join(os.path.dirname(os.path.abspath(__file__)), "bin", "surefoot")

Setting = str | int | float | os.PathLike[str] | Sequence[str] | None
"""A setting's value. None leaves it to the environment and the config files."""


def _flag(name: str, value: Setting) -> str:
    if isinstance(value, bool):
        text = str(int(value))
    elif isinstance(value, str | int | float):
        text = str(value)
    elif isinstance(value, os.PathLike):
        text = os.fspath(value)
    elif isinstance(value, Sequence):
        text = ",".join(value) or "none"
    else:
        raise TypeError(f"{name} must be a string, number, path or list of strings, not {value!r}")
    if not text.strip() or name == "help":
        raise Error(f"{name}={value!r} is not a setting")
    return f"--{name.replace('_', '-')}={text}"


def _cannot_start(error: OSError) -> str:
    return f"cannot start {PROGRAM}: {error.strerror}. Install the surefoot wheel again"


def call(
    command: str, settings: Mapping[str, Setting], *words: str, may_fail: bool = False
) -> bytes:
    """Returns the command's output, and passes its warnings on.

    `may_fail` allows the status of 1 that goes with a report of faults.
    """
    flags = [_flag(name, value) for name, value in settings.items() if value is not None]
    try:
        result = subprocess.run(
            [PROGRAM, command, *flags, *words],
            env=os.environb,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise Error(_cannot_start(error)) from error
    messages = result.stderr.decode(errors="backslashreplace")
    # The status alone will not do: it reads 0 in a process that ignores SIGCHLD.
    if not result.stdout or result.returncode not in (0, int(may_fail)):
        lines = [line.removeprefix("surefoot: ") for line in messages.splitlines()]
        raise Error("\n".join(lines) or f"{PROGRAM} ended with status {result.returncode}")
    if messages and sys.stderr is not None:
        sys.stderr.write(messages)
    return result.stdout


def parse_environment(block: bytes) -> dict[bytes, bytes]:
    """Reads NAME=value entries that each end with a NUL."""
    entries = (entry.partition(b"=") for entry in block.split(b"\0"))
    return {name: value for name, equals, value in entries if name and equals}


def become_command() -> NoReturn:
    """Replaces this process, and leaves no trace of Python's start-up for the command to inherit."""
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    # In the C locale Python sets LC_CTYPE.
    with open("/proc/self/environ", "rb") as at_start:
        environment = parse_environment(at_start.read())
    try:
        os.execve(PROGRAM, [PROGRAM, *sys.argv[1:]], environment)
    except OSError as error:
        sys.exit(f"surefoot: {_cannot_start(error)}")
