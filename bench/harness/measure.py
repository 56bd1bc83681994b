"""Timing in turns, so that whatever else the machine does falls on every contender alike."""

import dataclasses
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from contenders import Contender
from session import Failure, Session

# Lets the last contender's threads stop spinning.
PAUSE_SECONDS = 0.02


@dataclasses.dataclass
class Row:
    """The best seconds of each contender. One that failed or was wrong has no entry."""

    title: str
    wall: dict[Contender, float] = dataclasses.field(default_factory=dict)
    cpu: dict[Contender, float] = dataclasses.field(default_factory=dict)
    absent: list[Contender] = dataclasses.field(default_factory=list)  # They did not take part.


def _keep_best(best: dict[Contender, float], contender: Contender, seconds: float) -> None:
    best[contender] = min(seconds, best.get(contender, seconds))


@contextmanager
def _dropping(contender: Contender, running: list[Contender], *rows: Row) -> Iterator[None]:
    """Takes a contender that fails out of the running, and out of the rows."""
    try:
        yield
    except Failure as failure:
        print(f"bench: {contender.label} failed at {rows[0].title}: {failure}", file=sys.stderr)
        running.remove(contender)
        for row in rows:
            row.wall.pop(contender, None)
            row.cpu.pop(contender, None)


def _take_turn(row: Row, contender: Contender, session: Session, launches: int) -> None:
    time.sleep(PAUSE_SECONDS)
    cpu_before = session.cpu_seconds()
    _keep_best(row.wall, contender, session.ask(launches))
    _keep_best(row.cpu, contender, (session.cpu_seconds() - cpu_before) / launches)


def time_launches(
    title: str, contenders: list[Contender], arguments: list[str], rounds: int, launches: int
) -> Row:
    row = Row(title)
    running = list(contenders)
    with ExitStack() as stack:
        sessions = {
            each: stack.enter_context(closing(Session(each, *arguments))) for each in contenders
        }
        for contender in contenders:
            with _dropping(contender, running, row):
                sessions[contender].answer()
        for _ in range(rounds):
            for contender in list(running):
                with _dropping(contender, running, row):
                    _take_turn(row, contender, sessions[contender], launches)
        for contender in list(running):
            with _dropping(contender, running, row):
                sessions[contender].conclude()
    return row


def time_builds(contenders: list[Contender], rounds: int) -> list[Row]:
    """Each turn is a new process, which builds source that no cache has seen."""
    rows = [
        Row("clGetPlatformIDs to a first result"),
        Row("first build + launch"),
        Row("second build + launch"),
    ]
    running = list(contenders)
    for _ in range(rounds):
        for contender in list(running):
            with (
                _dropping(contender, running, *rows),
                closing(Session(contender, "build")) as session,
            ):
                for row, seconds in zip(rows, session.answer(), strict=True):
                    _keep_best(row.wall, contender, float(seconds))
    return rows
