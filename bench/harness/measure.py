"""Timing in turns, so that whatever else the machine does falls on every contender alike."""

import dataclasses
import random
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from harness.contenders import Contender
from harness.job import Job, Unavailable
from harness.session import Failure, Session
from harness.subject import BENCH, Entry

# Lets the last contender's threads stop spinning.
REST_SECONDS = 0.02
STEPS_IN_A_FIRST_RUN = 10


@dataclasses.dataclass
class Cell:
    """One contender at one job. It has no figures if it failed."""

    figures: list[float] = dataclasses.field(default_factory=list)  # One for each turn.
    cpu: list[float] = dataclasses.field(default_factory=list)
    longest_step: float = 0
    kills: int = 0
    failed: bool = False
    notes: list[str] = dataclasses.field(default_factory=list)


@dataclasses.dataclass(frozen=True)
class Row:
    job: Job
    cells: dict[Contender, Cell]  # Those that took part.


@dataclasses.dataclass(frozen=True)
class Plan:
    rounds: int
    long_rounds: int  # For the jobs marked `once`.
    seconds: float
    patience: float  # The seconds that a process gets for each answer.
    scale: float
    seed: int
    cpu_time: bool
    run: str | None  # "first" or "later", as in --run.
    python: Path
    scratch: Path

    def command(self, entry: Entry, contender: Contender) -> list[str]:
        job = [str(entry.source), entry.job.name, str(self.scale)]
        if not entry.is_python:
            return job
        options = [f"--side={contender.side}", f"--build={contender.build}"]
        options += [f"--expected={self.scratch / entry.job.name}.npy"]
        options += ["--on-driver"] * contender.on_driver
        return [str(self.python), str(BENCH / "serve.py"), *job, *options]


class _Race:
    """Measures one row."""

    def __init__(self, entry: Entry, contenders: Sequence[Contender], plan: Plan) -> None:
        self._entry, self._job, self._plan = entry, entry.job, plan
        self._running = [each for each in contenders if each.runs(entry.job)]
        self._row = Row(entry.job, {each: Cell() for each in self._running})
        # Every contender is killed at the same moments.
        seed = f"{plan.seed} {entry.job.name}"
        self._moments = {each: random.Random(seed) for each in self._running}

    def run(self) -> Row:
        rounds = self._plan.long_rounds if self._job.once else self._plan.rounds
        if self._plan.run:
            self._heat(list(self._running), rounds=1)
            for cell in self._row.cells.values():
                cell.figures.clear()
                cell.cpu.clear()
        if self._plan.run == "first":
            for _ in range(rounds):
                for contender in list(self._running):
                    with self._dropping(contender):
                        self._time_first_run(contender)
        elif self._job.fresh:
            for _ in range(rounds):
                for contender in list(self._running):
                    self._heat([contender], rounds=1)
        else:
            self._heat(list(self._running), rounds)
        return self._row

    def _heat(self, contenders: list[Contender], rounds: int) -> None:
        """They set up side by side, and then take turns."""
        with ExitStack() as stack:
            sessions = {
                each: stack.enter_context(closing(self._start(each))) for each in contenders
            }
            for stage in ("ready", *["turn"] * rounds, "check"):
                for contender in (each for each in contenders if each in self._running):
                    with self._dropping(contender):
                        if stage == "ready":
                            sessions[contender].wait_until_ready()
                        elif stage == "turn":
                            self._take_turn(contender, sessions[contender])
                        else:
                            sessions[contender].conclude()
            for contender, session in sessions.items():
                self._row.cells[contender].notes += session.messages()

    def _time_first_run(self, contender: Contender) -> None:
        contender.forget_programs()
        start = time.perf_counter()
        with closing(self._start(contender)) as session:
            session.wait_until_ready()
            for _ in range(STEPS_IN_A_FIRST_RUN):
                session.turn(0)
            self._row.cells[contender].figures.append(time.perf_counter() - start)
            session.conclude()
            self._row.cells[contender].notes += session.messages()

    def _start(self, contender: Contender) -> Session:
        command = self._plan.command(self._entry, contender)
        kills = self._job.kill is not None
        return Session(contender, command, self._plan.scratch, self._plan.patience, kills)

    @contextmanager
    def _dropping(self, contender: Contender) -> Iterator[None]:
        cell = self._row.cells[contender]
        try:
            yield
            return
        except Unavailable as reason:
            cell.notes.append(f"left out: {reason}")
        except Failure as why:
            print(f"bench: {contender.label} failed at {self._job.name}: {why}", file=sys.stderr)
            cell.failed = True
        cell.figures.clear()
        cell.cpu.clear()
        self._running.remove(contender)

    def _take_turn(self, contender: Contender, session: Session) -> None:
        cell = self._row.cells[contender]
        seconds = self._plan.seconds * self._job.turn
        time.sleep(REST_SECONDS)
        if self._job.kill is not None:
            moment = seconds * self._moments[contender].uniform(*self._job.kill)
            self._take_turn_with_kill(cell, session, seconds, moment)
            return
        cpu_before = session.cpu_seconds() if self._plan.cpu_time else 0
        turn = session.turn(seconds)
        cell.figures.append(turn["value"])
        cell.longest_step = max(cell.longest_step, turn["pause"])
        if self._plan.cpu_time:
            cell.cpu.append((session.cpu_seconds() - cpu_before) / turn["steps"])

    @staticmethod
    def _take_turn_with_kill(cell: Cell, session: Session, seconds: float, moment: float) -> None:
        struck, over = threading.Event(), threading.Event()

        def strike() -> None:
            # A program that makes a context for each step has no worker in between.
            while not session.kill_driver_workers():
                if over.wait(REST_SECONDS):
                    return
            struck.set()

        killer = threading.Timer(moment, strike)
        killer.start()
        try:
            pause = session.turn(seconds)["pause"]
        finally:
            over.set()
            killer.join()
        # The blow may have come after the turn's last command.
        pause = max(pause, session.turn(0)["pause"])
        cell.longest_step = max(cell.longest_step, pause)
        if struck.is_set():
            cell.kills += 1
            cell.figures.append(pause)
        else:
            cell.notes.append("there was no driver's worker to kill")


def measure(entry: Entry, contenders: Sequence[Contender], plan: Plan) -> Row:
    return _Race(entry, contenders, plan).run()
