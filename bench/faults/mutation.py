"""Chooses faults for the test driver to plant, from its record of a healthy run."""

import dataclasses
import random
import re
import shlex
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

OTHER_OPERATOR = {
    "+": "-",
    "-": "+",
    "*": "/",
    "/": "*",
    "<": ">",
    ">": "<",
    "+=": "-=",
    "-=": "+=",
}
OPERATOR = re.compile(r"(?<=[\w)\]])(\s*)([-+]=|[-+*/<>])(\s*)(?=[\w(])")
NOT_AN_OPERATOR = re.compile(
    r"/[/*].*|\b\d+\.?\d*[eE][-+]|\b(global|local|constant|const)\b[\w\s]*\*"
)
STATEMENTS = {
    "barrier": re.compile(r"\b(barrier\s*\([^;]*\)|SYNC_THREADS|SYNC_WARPS)\s*;"),
    "store": re.compile(
        r"^\s*((\*|\w+\[).*[^=!<>]=[^=]|(vstore\w*|store\w*|ATOMIC_ADD|atom\w*_add)\().*;"
    ),
}
MARK = re.compile(r"SITE_(\d+)_")


@dataclasses.dataclass(frozen=True)
class Fault:
    kind: str
    place: str
    plan: str = ""  # A line for the test driver,
    texts: tuple[str, str] | None = None  # or a source, and what its compiler makes of it.


@dataclasses.dataclass(frozen=True)
class Kernel:
    name: str
    buffers: tuple[str, ...]  # The numbers of those arguments.
    launches: int


def preprocessed(lines: list[str], options: str) -> str:
    """Each line that the compiler sees outside a directive has its number in front."""
    marked, is_directive = [], False
    for number, line in enumerate(lines):
        is_directive = is_directive or line.lstrip().startswith("#")
        marked.append(line if is_directive else f"SITE_{number}_ {line}")
        is_directive = is_directive and line.endswith("\\")
    defines = re.findall(r"-D ?(\S+)", " ".join(shlex.split(options)))
    command = ["cpp", "-P", "-w", "-undef", "-D__OPENCL_VERSION__=120", "-Dcl_khr_fp64"]
    command += [f"-D{each}" for each in defines]
    text = "\n".join(marked)
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False).stdout


def live_lines(text: str, kernels: set[str]) -> list[int]:
    """Those in the bodies of the kernels, and of the functions that they name."""
    bodies: dict[str, str] = {}
    depth = head = start = 0
    for brace in re.finditer("[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if brace[0] == "{" and depth == 1:
            start = brace.start()
        elif depth == 0:
            signature = re.sub(r"__attribute__\s*\(\(.*?\)\)", "", MARK.sub("", text[head:start]))
            if names := re.findall(r"(\w+)\s*\(", signature.rpartition(";")[2]):
                bodies[names[0]] = text[start : brace.end()]
            head = brace.end()
    reached: set[str] = set()
    pending = kernels & bodies.keys()
    while pending:
        reached |= pending
        pending = {word for name in pending for word in re.findall(r"\w+", bodies[name])}
        pending = (pending & bodies.keys()) - reached
    return sorted({int(number) for name in reached for number in MARK.findall(bodies[name])})


def edits_of(line: str) -> Iterator[tuple[str, str]]:
    """Each kind of fault that a line can have, with the line that it becomes."""
    for kind, pattern in STATEMENTS.items():
        if pattern.search(line):
            yield kind, pattern.sub(";", line, count=1)
    code = NOT_AN_OPERATOR.sub(lambda found: "#" * len(found[0]), line)
    for found in OPERATOR.finditer(code):
        yield "operator", line[: found.start(2)] + OTHER_OPERATOR[found[2]] + line[found.end(2) :]


def miscompilations(records: Path, launched: dict[str, set[str]]) -> Iterator[Fault]:
    for program, kernels in sorted(launched.items()):
        source = (records / f"{program}.cl").read_text()
        lines = source.split("\n")
        text = preprocessed(lines, (records / f"{program}.options").read_text())
        for number in live_lines(text, kernels):
            for kind, edited in edits_of(lines[number]):
                mutant = "\n".join([*lines[:number], edited, *lines[number + 1 :]])
                change = f"{lines[number].strip():.100} => {edited.strip():.100}"
                yield Fault(kind, f"{min(kernels)}: {change}", texts=(source, mutant))


def strikes(kernels: list[Kernel], chance: random.Random) -> Iterator[Fault]:
    """A quarter of a kernel's faults begin at a later launch. Some transfers' strike only once."""

    def on(kernel: Kernel, kind: str, action: str, option: str = "") -> Fault:
        first = chance.randint(1, kernel.launches) if chance.random() < 0.25 else 1
        plan = f"{action} launch {first} onwards match={kernel.name} {option}"
        return Fault(kind, plan, plan)

    for kernel in kernels:
        yield from (on(kernel, "groups", action) for action in ("cut", "gap"))
        yield on(kernel, "doubles", "narrow")
        yield from (on(kernel, "stale", "stale", f"argument={each}") for each in kernel.buffers)
    for nth in range(1, 7):
        for least in (1, 4096, 65536):
            for kind, start in (
                ("transfer", "spoil read"),
                ("transfer", "spoil write"),
                ("stale", "skip write"),
            ):
                plan = f"{start} {nth} least={least}{chance.choice(['', ' onwards'])}"
                yield Fault(kind, plan, plan)


def faults_for(records: Path, chance: random.Random) -> dict[str, list[Fault]]:
    """All that could be planted, by kind, in a random order."""
    launches = Counter(
        tuple(line.split()) for line in (records / "launches").read_text().splitlines()
    )
    launched: dict[str, set[str]] = {}
    kernels = []
    for (program, name, *buffers), count in launches.items():
        launched.setdefault(program, set()).add(name)
        kernels.append(Kernel(name, tuple(buffers), count))
    by_kind: dict[str, list[Fault]] = {}
    for fault in dict.fromkeys([*miscompilations(records, launched), *strikes(kernels, chance)]):
        by_kind.setdefault(fault.kind, []).append(fault)
    for faults in by_kind.values():
        chance.shuffle(faults)
    return by_kind
