"""Times the CPU engine beside other OpenCL drivers, and prints a Markdown table.

Each contender has a process of its own, and they take turns. Every result is checked against a
host computation; the exit status is 1 if one is wrong or a contender fails. A ratio is a time over
that of the first column. It needs only bench/, BUILD_DIR/bin and BUILD_DIR/lib.
"""

import argparse
import dataclasses
import re
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import measure
import report
from contenders import KEYS, Contender, find_contenders, install_conda_peers
from session import Failure, Session

OVERHEADS = ("build", "launch")
LAUNCHES_IN_A_TURN = 3
SMALL_LAUNCHES_IN_A_TURN = 2000


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def names(text: str) -> list[str]:
    return text.split(",")


def counts(text: str) -> list[int]:
    return [positive(part) for part in names(text)]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    add = parser.add_argument
    add("build", type=Path, metavar="BUILD_DIR")
    add("--kernels", type=names, help="kernels to run, with commas; also 'build' and 'launch'")
    add("--contenders", type=names, help=f"some of {','.join(KEYS)} (default: all that are found)")
    add("--threads", type=counts, help="thread counts, such as 1,16: a column for each")
    add("--scale", type=positive, default=1, help="times the work; 8 suits 16 cores (at most 64)")
    add("--rounds", type=positive, default=5, help="turns for each contender (default: 5)")
    add("--cpu-time", action="store_true", help="show CPU time too, as for a single contender")
    add("--peers", type=Path, help="where conda-forge's drivers are (default: BUILD_DIR/peers)")
    add("--install-peers", action="store_true", help="install those first, with micromamba")
    return parser


def list_kernels(build: Path) -> dict[str, str]:
    """The kind of each kernel, by name."""
    lines = subprocess.check_output([build / "bin/surefoot-bench", "list"], text=True).splitlines()
    return {name: kind for _, name, kind in (line.split("\t") for line in lines)}


def introduce(contender: Contender, with_threads: bool) -> Contender:
    """Prints what device it is, and labels it by what it reports: there may be two versions of
    PoCL, and Intel's runtime does not obey every limit on its threads."""
    try:
        with closing(Session(contender, "device")) as session:
            name, version, units = (re.sub(r"[^ -~]", "?", text) for text in session.answer())
    except Failure as failure:
        raise SystemExit(f"bench: {contender.label} does not start: {failure}") from None
    label = contender.label.replace("PoCL", "PoCL " + re.split(r"[^\d.]", version)[0])
    if with_threads:
        label += ", 1 thread" if units == "1" else f", {units} threads"
    print(f"- {label}: {name.strip()}, driver {version}, {units} compute units")
    return dataclasses.replace(contender, label=label)


def compare(
    contenders: list[Contender], kinds: dict[str, str], options: argparse.Namespace
) -> bool:
    """Prints each row as it is measured. True if every contender got everything right."""
    chosen = options.kernels or [*kinds, *OVERHEADS]
    table = report.Table(contenders, options.cpu_time or len(contenders) == 1)
    rows: list[measure.Row] = []

    def show(row: measure.Row, unit: str = "ms") -> None:
        rows.append(row)
        print(table.line(row, unit), flush=True)

    def launches(title: str, arguments: list[str], count: int) -> measure.Row:
        return measure.time_launches(title, contenders, arguments, options.rounds, count)

    print(f"\nScale {options.scale}, best of {options.rounds} turns.\n\n{table.heading()}")
    for name in (name for name in chosen if name in kinds):
        arguments = ["time", name, str(options.scale)]
        show(launches(f"`{name}`: {kinds[name]}", arguments, LAUNCHES_IN_A_TURN))
    worst = table.worst(rows)
    if len(rows) > 1:
        show(report.geometric_mean(rows))
    if "build" in chosen:
        for row in measure.time_builds(contenders, options.rounds):
            show(row)
    if "launch" in chosen:
        show(launches("launch + finish", ["latency"], SMALL_LAUNCHES_IN_A_TURN), "µs")
        show(launches("queued launch", ["queued"], SMALL_LAUNCHES_IN_A_TURN), "µs")
    if worst is not None:
        print(f"\n{worst}")
    return all(len(row.wall) == len(contenders) for row in rows)


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    build = options.build.resolve()
    peers = (options.peers or build / "peers").resolve()
    if not (build / "bin/surefoot-bench").exists():
        parser.error(f"{build} holds no bin/surefoot-bench: run ./dev build")
    if options.install_peers:
        install_conda_peers(peers)
    kinds = list_kernels(build)
    with tempfile.TemporaryDirectory(prefix="surefoot-bench-") as scratch:
        found = find_contenders(build, peers, Path(scratch))
        for noun, asked, known in (
            ("kernel", options.kernels, [*kinds, *OVERHEADS]),
            ("contender", options.contenders, list(found)),
        ):
            for name in set(asked or []) - set(known):
                parser.error(f"there is no {noun} {name!r} here; choose from {', '.join(known)}")
        contenders = [found[key] for key in options.contenders or found]
        if options.threads:
            contenders = [each.with_threads(n) for each in contenders for n in options.threads]
        contenders = [introduce(each, options.threads is not None) for each in contenders]
        return 0 if compare(contenders, kinds, options) else 1


if __name__ == "__main__":
    sys.exit(main())
