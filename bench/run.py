"""Times a subject's jobs on Surefoot and on its peers, in turns, and prints a Markdown table.

Every result is checked, and the exit status is 1 if one is wrong or a contender fails. Beside
Python 3.11 it needs only bench/, BUILD/bin and BUILD/lib. bench/README.md has more.
"""

import argparse
import dataclasses
import fnmatch
import importlib
import json
import math
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness import peers
from harness.contenders import Contender, Machine, introduce
from harness.measure import Plan, measure
from harness.report import Table
from harness.subject import BENCH, Entry, Subject, entries_of, find_subjects


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def names(text: str) -> list[str]:
    return text.split(",")


def counts(text: str) -> list[int]:
    return [count(part) for part in names(text)]


def path(text: str) -> Path:
    return Path(text).absolute()


def make_parser(subjects: dict[str, Subject]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog="subjects:\n" + "\n".join(f"  {n:13}{each.about}" for n, each in subjects.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("subject", choices=subjects, metavar="SUBJECT")
    add("--list", action="store_true", help="show its jobs")
    add("--jobs", type=names, help="names or patterns, with commas; '*' adds the optional ones")
    add("--device", help="cpu (the engine), driver (the best), or a driver's as for surefoot run")
    add("--contenders", type=names, help="such as surefoot,intel or driver,surefoot,no-fallback")
    add("--against", type=path, metavar="BUILD", help="another build of Surefoot, as a contender")
    add("--rounds", type=count, help="turns for each contender, or faults of each kind")
    add("--seconds", type=positive, help="the least time of an ordinary turn")
    add("--patience", type=positive, default=300, help="seconds until a silent job has failed")
    add("--scale", type=positive, default=1, help="times the work and the data")
    add("--threads", type=counts, help="thread counts, such as 1,16: a column for each")
    add(
        "--run",
        choices=["first", "later"],
        help="after a rehearsal, time a whole first run, or a later one's turns",
    )
    add("--cpu-time", action="store_true", help="show processor time too")
    add("--kill", type=count, metavar="N", help="kill each job's driver N times; show the pause")
    add("--seed", type=int, default=1, help="chooses the moments of kills, and faults")
    add("--json", type=path, metavar="FILE", help="write every turn's figure there too")
    add("--build", type=path, default=BENCH.parent / "build", help="the folder with bin and lib")
    add("--peers", type=path, help="where peers are installed (default: BUILD/peers)")
    add("--install-peers", action="store_true", help="add PoCL 7.1 and Intel's, with micromamba")
    add("--no-install", action="store_true", help="use this Python's packages; skip jobs without")
    add("--needs", action="store_true", help="print its Debian packages, and its CMake targets")
    return parser


def choose_jobs(entries: list[Entry], patterns: list[str] | None) -> list[Entry]:
    if patterns is None:
        return [entry for entry in entries if not entry.job.optional]
    known = [entry.job.name for entry in entries]
    chosen: list[str] = []
    for pattern in patterns:
        if not (matches := fnmatch.filter(known, pattern)):
            raise SystemExit(f"bench: there is no job {pattern!r}; choose from {', '.join(known)}")
        chosen += matches
    return [entries[known.index(name)] for name in dict.fromkeys(chosen)]


def with_kills(entry: Entry) -> Entry:
    job = dataclasses.replace(entry.job, kill=(0.1, 0.9), fresh=False, unit="ms")
    return Entry(job, entry.source)


def choose_contenders(found: list[Contender], options: argparse.Namespace) -> list[Contender]:
    by_key = {each.key: each for each in found if each.protected or not options.kill}
    if not by_key:
        raise SystemExit("bench: --kill needs a driver; choose one with --device")
    keys = options.contenders or [key for key, each in by_key.items() if not each.optional]
    for key in set(keys) - set(by_key):
        raise SystemExit(f"bench: there is no contender {key!r}; choose from {', '.join(by_key)}")
    if options.threads:
        return [by_key[key].with_threads(n) for key in keys for n in options.threads]
    return [by_key[key] for key in keys]


def prepare_python(
    entries: list[Entry], folder: Path, install: bool
) -> tuple[Path, list[Entry], list[str]]:
    """The jobs' interpreter, the jobs that it can run, and a note on each of the rest."""
    modules = [module for entry in entries for module in entry.job.needs]
    python = peers.install_modules(folder, modules) if modules and install else Path(sys.executable)
    missing = peers.missing_modules(python, modules)
    kept, notes = [], []
    for entry in entries:
        if lacking := [module for module in entry.job.needs if module in missing]:
            notes.append(f"- `{entry.job.name}` is skipped: Python lacks {', '.join(lacking)}")
        else:
            kept.append(entry)
    return python, kept, notes


def print_paragraph(lines: Sequence[str]) -> None:
    if lines:
        print("", *lines, sep="\n", flush=True)


def compare(
    subject: Subject, entries: list[Entry], options: argparse.Namespace, scratch: Path
) -> bool:
    """Prints each row as it is measured. True if every contender got everything right."""
    folder = options.peers or options.build / "peers"
    if options.install_peers:
        peers.install_drivers(folder)
    machine = Machine(options.build, options.against, folder, scratch)
    found = machine.contenders(options.device or subject.device, [each.job for each in entries])
    introduced = dict(map(introduce, choose_contenders(found, options)))
    contenders = list(introduced)
    devices = {each.label: device for each, device in introduced.items() if device}
    python, entries, skipped = prepare_python(entries, folder, not options.no_install)
    plan = Plan(
        rounds=options.kill or options.rounds or subject.rounds,
        long_rounds=options.kill or options.rounds or 1,
        seconds=options.seconds or subject.seconds,
        patience=options.patience,
        scale=options.scale,
        seed=options.seed,
        cpu_time=options.cpu_time,
        run=options.run,
        python=python,
        scratch=scratch,
    )
    figure = "longest pause" if options.kill else subject.statistic
    method = f"Scale {plan.scale:g}; the {figure} of {plan.rounds} turns of {plan.seconds:g} s."
    if options.run == "first":
        method = f"Scale {plan.scale:g}; the {figure} of {plan.rounds} whole runs of ten steps."
    if long := [each.job.name for each in entries if each.job.once]:
        method += f" `{'`, `'.join(long)}`: {plan.long_rounds} of their own, longer turns."
    table = Table(contenders, subject.statistic, options.cpu_time)
    print_paragraph([f"- {label}: {device}" for label, device in devices.items()] + skipped)
    print_paragraph([method, "", table.heading()])
    for entry in entries:
        if any(each.runs(entry.job) for each in contenders):
            print(table.add(measure(entry, contenders, plan)), flush=True)
        if options.json:
            data = {"method": method, "devices": devices, "results": table.as_data()}
            options.json.write_text(json.dumps(data, indent=1) + "\n")
    for line in table.summary():
        print(line)
    print_paragraph(table.worst())
    print_paragraph(table.notes())
    return not any(cell.failed for row in table.rows for cell in row.cells.values())


def main() -> int:
    subjects = find_subjects()
    parser = make_parser(subjects)
    options = parser.parse_args()
    subject = subjects[options.subject]
    if options.needs:
        print(*subject.debian)
        print("surefoot_product", *subject.targets)
        return 0
    for build in filter(None, (options.build, options.against)):
        if not (build / "bin/surefoot").exists():
            parser.error(f"{build} holds no bin/surefoot")
    entries = entries_of(subject, options.build)
    if options.list:
        for job in (entry.job for entry in entries):
            print(f"{job.name:22} {job.title}{' (optional)' * job.optional}")
        return 0
    entries = choose_jobs(entries, options.jobs)
    if options.kill:
        entries = [with_kills(each) for each in entries if options.jobs or not each.job.kill]
    with tempfile.TemporaryDirectory(prefix="surefoot-bench-") as scratch:
        if subject.runner:
            folder = options.peers or options.build / "peers"
            python, entries, skipped = prepare_python(entries, folder, not options.no_install)
            print_paragraph(skipped)
            options.rounds = options.rounds or subject.rounds
            runner = importlib.import_module(subject.runner)
            return 0 if runner.run(entries, options, python, Path(scratch)) else 1
        return 0 if compare(subject, entries, options, Path(scratch)) else 1


if __name__ == "__main__":
    sys.exit(main())
