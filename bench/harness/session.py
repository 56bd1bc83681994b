"""One job's process, run as one contender."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from harness import protocol
from harness.contenders import Contender
from harness.job import Unavailable

# Every process that a session starts inherits it, whoever its parent becomes.
MARK_VARIABLE = "BENCH_SESSION"


class Failure(Exception):
    """The contender gave a wrong result, failed or hung."""


class Session:
    def __init__(
        self, contender: Contender, command: list[str], scratch: Path, patience: float, kills: bool
    ):
        """With `kills`, the faults that Surefoot remembers stay in a copy of its cache."""
        folder = Path(tempfile.mkdtemp(dir=scratch))
        environment = contender.environment | {MARK_VARIABLE: str(folder), "TMPDIR": str(folder)}
        if kills:
            copy = shutil.copytree(environment["SUREFOOT_CACHE_DIR"], folder / "cache")
            environment["SUREFOOT_CACHE_DIR"] = str(copy)
        self._mark = os.fsencode(f"{MARK_VARIABLE}={folder}")
        self._patience = patience
        self._log = folder / "stderr"
        with self._log.open("ab") as log:
            self._process = subprocess.Popen(
                [*contender.launcher, *command],
                env=environment,
                cwd=folder,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        assert self._process.stdin is not None and self._process.stdout is not None
        self._input = self._process.stdin
        self._output = self._process.stdout

    def close(self) -> None:
        self._kill(self._family())
        self._process.kill()
        self._process.wait()
        with contextlib.suppress(BrokenPipeError):
            self._input.close()
        self._output.close()

    def _answer(self) -> dict[str, str]:
        deadline = time.monotonic() + self._patience
        watchdog = threading.Timer(self._patience, lambda: self._kill(self._family()))
        watchdog.start()
        try:
            for line in self._output:
                if fields := protocol.parse(line.decode(errors="replace")):
                    return fields
        finally:
            watchdog.cancel()
        ending = f"it ended with status {self._process.wait()}"
        if time.monotonic() >= deadline:
            ending = f"it gave no answer in {self._patience:g} s; --patience allows more"
        raise Failure("\n    ".join([ending, *self._stderr()[-12:]]))

    def wait_until_ready(self) -> None:
        if reason := self._answer().get("unavailable"):
            raise Unavailable(reason)

    def turn(self, seconds: float) -> dict[str, float]:
        with contextlib.suppress(BrokenPipeError):
            self._input.write(f"{seconds}\n".encode())
            self._input.flush()
        return {name: float(value) for name, value in self._answer().items()}

    def conclude(self) -> None:
        """Has the result checked."""
        with contextlib.suppress(BrokenPipeError):
            self._input.close()
        self._answer()

    def _stderr(self) -> list[str]:
        lines = self._log.read_text(encoding="utf-8", errors="replace").splitlines()
        return [text for line in lines if (text := protocol.printable(line))]

    def messages(self) -> list[str]:
        """What Surefoot has said."""
        return [line for line in self._stderr() if line.startswith("surefoot:")]

    def _family(self) -> list[int]:
        members = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if self._mark in (process / "environ").read_bytes().split(b"\0"):
                    members.append(int(process.name))
        return members

    @staticmethod
    def _kill(processes: list[int]) -> None:
        for process in processes:
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)

    def kill_driver_workers(self) -> bool:
        """False if it has none, as after a move to the engine."""
        workers = []
        for process in self._family():
            with contextlib.suppress(OSError):
                # A worker's monitor runs the same program, under another name.
                if Path(f"/proc/{process}/comm").read_bytes() == b"surefoot-driver\n":
                    workers.append(process)
        self._kill(workers)
        return bool(workers)

    def cpu_seconds(self) -> float:
        """Used so far by its living processes, such as the engine's worker."""
        total = 0.0
        for process in self._family():
            with contextlib.suppress(OSError):
                total += time.clock_gettime((~process << 3) | 2)  # As clock_getcpuclockid does.
        return total
