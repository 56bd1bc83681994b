"""Whole commands, timed with Surefoot's verdicts remembered."""

import os
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness.job import SUREFOOT, Job, Setting, Unavailable, Work, require

Words = list[str | Path]


def hung_driver(setting: Setting) -> dict[str, str]:
    """The variables that add one."""
    library = setting.scratch / "libhung.so"
    shutil.copy(setting.build / "lib/libsurefoot-test-driver.so", library)
    Path(f"{library}.faults").write_text("hang load\n")
    return {"OCL_ICD_FILENAMES": str(library), "SUREFOOT_PROBE_TIMEOUT": "3"}


def command(words: Words, sign: str, variables: dict[str, str]) -> Work:
    """Its output must hold `sign`."""
    environment = os.environ | variables

    def step() -> None:
        output = subprocess.check_output(words, env=environment, text=True, errors="replace")
        require(sign in output, f"{sign!r} is not in the output: {output}")

    return Work(step)


def clinfo(_: Setting) -> Words:
    if shutil.which("clinfo") is None:
        raise Unavailable("there is no clinfo")
    return ["clinfo", "-l"]


def saxpy(setting: Setting) -> Words:
    return [setting.program("surefoot-example-saxpy")]


def protected(program: Callable[[Setting], Words], setting: Setting) -> Words:
    return ["run", "--", *program(setting)]


def ours(arguments: Callable[[Setting], Words], sign: str, hung: bool, setting: Setting) -> Work:
    words = [setting.program("surefoot"), *arguments(setting)]
    return command(words, sign, hung_driver(setting) if hung else {})


def listing(name: str, title: str, arguments: Callable[[Setting], Words], sign: str) -> list[Job]:
    """The driver alone is always timed without the one that hangs."""
    return [
        Job(
            name + "-hung" * hung,
            "the same, and a driver hangs" if hung else title,
            {
                SUREFOOT: partial(ours, arguments, sign, hung),
                "driver": lambda setting: command(clinfo(setting), "Device #0", {}),
            },
        )
        for hung in (False, True)
    ]


JOBS = [
    *listing(
        "devices", "surefoot devices, beside clinfo -l", lambda _: ["devices"], "Surefoot CPU"
    ),
    *listing("clinfo", "clinfo -l", partial(protected, clinfo), "Device #0"),
    Job(
        "first-result",
        "the saxpy example, from start to finish",
        {
            SUREFOOT: partial(ours, partial(protected, saxpy), "are correct", False),
            "driver": lambda setting: command(saxpy(setting), "are correct", {}),
        },
    ),
]
