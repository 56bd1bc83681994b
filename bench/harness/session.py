"""A running surefoot-bench, which answers in lines."""

import contextlib
import subprocess
import threading
import time
from pathlib import Path

from contenders import Contender

PATIENCE_SECONDS = 300


class Failure(Exception):
    """The contender gave a wrong result, failed or hung. It has said why on stderr."""


class Session:
    def __init__(self, contender: Contender, *arguments: str) -> None:
        self._process = subprocess.Popen(
            [*contender.command, *arguments],
            env=contender.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        assert self._process.stdin is not None and self._process.stdout is not None
        self._input = self._process.stdin
        self._output = self._process.stdout

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._input.close()
        self._output.close()

    def answer(self) -> list[str]:
        watchdog = threading.Timer(PATIENCE_SECONDS, self._process.kill)
        watchdog.start()
        try:
            for line in self._output:
                if line.startswith(b"=\t"):
                    return line.decode(errors="replace").rstrip("\n").split("\t")[1:]
        finally:
            watchdog.cancel()
        raise Failure(f"it ended with status {self._process.wait()}")

    def ask(self, count: int) -> float:
        with contextlib.suppress(BrokenPipeError):
            self._input.write(b"%d\n" % count)
        return float(self.answer()[0])

    def conclude(self) -> None:
        """Has the result checked once more."""
        self._input.close()
        self.answer()

    def cpu_seconds(self) -> float:
        """Used so far by the process and its children, such as the engine's worker."""
        family = [self._process.pid, *_children_of(self._process.pid)]
        return sum(time.clock_gettime(_cpu_clock_of(process)) for process in family)


def _children_of(parent: int) -> list[int]:
    children = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(status.read_bytes().rpartition(b")")[2].split()[1]) == parent:
                children.append(int(status.parent.name))
    return children


def _cpu_clock_of(process: int) -> int:
    """What clock_getcpuclockid gives on Linux."""
    return (~process << 3) | 2
