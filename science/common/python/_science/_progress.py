"""Shows how far long work has come."""

import shutil
import sys
import time
from contextlib import suppress
from typing import final

from ._native import progress_line


def _can_redraw() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@final
class Progress:
    """A bar on `sys.stderr` for a `with` block, at whose end it erases itself.

    It appears after half a second, in a terminal or a notebook. A log gets a line every 30 s.
    `unit` is a plural, and a `total` of 0 is not known.
    """

    def __init__(self, unit: str, total: int, enabled: bool = True) -> None:
        self._unit = unit
        self._total = total
        self._started = time.monotonic()
        self._next = self._started + 0.5 if enabled else float("inf")
        self._width = 0

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self._width:
            self._write(f"\r{'':{self._width}}\r")
            self._width = 0

    def update(self, done: int) -> None:
        now = time.monotonic()
        if now < self._next:
            return
        seconds = now - self._started
        columns = max(shutil.get_terminal_size().columns - 1, 1)
        line = progress_line(self._unit, done, self._total, seconds, columns)
        if _can_redraw():
            self._next = now + 0.1
            self._width = max(self._width, len(line))
            self._write(f"\r{line:{self._width}}")
        else:
            self._next = self._started + (seconds // 30 + 1) * 30
            if seconds >= 30:
                self._write(line + "\n")

    @staticmethod
    def _write(text: str) -> None:
        # A terminal that has gone must not cost the result.
        with suppress(OSError, ValueError):
            if sys.stderr is not None:
                sys.stderr.write(text)
                sys.stderr.flush()
