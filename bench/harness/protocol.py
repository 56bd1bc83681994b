"""The lines between the harness and a job's process. serve.hpp speaks them too.

An answer is "=" and NAME=VALUE fields, between tabs. Other lines are a driver's or a program's.

    the process is set up                 ready=PLATFORM, or unavailable=REASON
    a line on stdin: a turn's seconds     value=FIGURE  pause=LONGEST_STEP  steps=COUNT
    stdin ends, and the result is right   right=SUMMARY
"""

import re

MARK = "=\t"


def printable(text: str) -> str:
    """Keeps what drivers and programs write from moving the cursor, or breaking a table."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f|]", " ", text).strip()


def answer(**fields: object) -> None:
    line = "\t".join(f"{name}={printable(str(value))}" for name, value in fields.items())
    print(f"\n{MARK}{line}", flush=True)


def parse(line: str) -> dict[str, str] | None:
    if not line.startswith(MARK):
        return None
    fields = (field.partition("=") for field in line[len(MARK) :].split("\t"))
    return {name: printable(value) for name, _, value in fields}
