"""Runs each program with each fault, first unchecked and then under the default settings.

A fault counts if it changes the unchecked result beyond rounding. It is caught if the second run,
for which Surefoot has an empty cache, ends right or with an error that names a wrong result.
"""

import argparse
import dataclasses
import json
import os
import queue
import random
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness.protocol import printable
from harness.subject import Entry
from mutation import Fault, faults_for

KINDS = {
    "operator": "a changed operator",
    "barrier": "a dropped barrier",
    "store": "a dropped store",
    "groups": "skipped groups",
    "stale": "a stale buffer",
    "doubles": "doubles as floats",
    "transfer": "a spoiled transfer",
}
OUTCOMES = ("harmless", "recovered", "error", "missed")
FREE_CORES: queue.SimpleQueue[str] = queue.SimpleQueue()  # Each run gets two of its own.


@dataclasses.dataclass(frozen=True)
class Run:
    verdict: str  # "right", "wrong", "failed" or "hung".
    said: str  # By Surefoot.
    seconds: float


@dataclasses.dataclass
class Victim:
    name: str
    python: Path
    build: Path
    folder: Path
    patience: float

    def run(self, fault: Fault, *flags: str) -> Run:
        scratch = Path(tempfile.mkdtemp(dir=self.folder))
        plan = fault.plan
        if fault.texts:
            for name, text in zip(("written", "taken"), fault.texts, strict=True):
                (scratch / name).write_text(text)
            plan = f"miscompiles {scratch}/written {scratch}/taken"
        environment = {
            key: value for key, value in os.environ.items() if key != "OCL_ICD_FILENAMES"
        }
        environment |= {
            "OCL_ICD_VENDORS": str(self.build / "lib/libsurefoot-test-driver.so"),
            "SUREFOOT_TEST_FAULT": f"cache {self.folder}/driver; {plan}",
            "SUREFOOT_CACHE_DIR": str(scratch / "cache"),
            "SUREFOOT_LOG": "info",
            "XDG_CACHE_HOME": str(self.folder),
            "PYOPENCL_NO_CACHE": "1",
        }
        program = [self.python, Path(__file__).with_name("run_victim.py"), self.name, scratch]
        command = [
            self.build / "bin/surefoot",
            "run",
            *flags,
            "--",
            *program,
            self.folder / "right.npz",
        ]
        cores = FREE_CORES.get()
        start = time.monotonic()
        try:
            result = subprocess.run(
                ["taskset", "-c", cores, *map(str, command)],
                env=environment,
                capture_output=True,
                errors="replace",
                timeout=self.patience,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return Run("hung", "", self.patience)
        finally:
            FREE_CORES.put(cores)
            shutil.rmtree(scratch, ignore_errors=True)
        verdict = result.stdout.split()[-1] if result.returncode == 0 else "failed"
        return Run(verdict, result.stderr, time.monotonic() - start)

    def faults(self, count: int, seed: int) -> list[Fault]:
        """Also shows that a healthy run is right, and blames nobody."""
        records = self.folder / "records"
        records.mkdir(parents=True)
        first = self.run(Fault("", "", f"records {records}"), "--verify=0")
        for healthy in first, self.run(Fault("", "")):
            if healthy.verdict != "right" or "failed while" in healthy.said:
                raise SystemExit(f"bench: {self.name} fails with no fault:\n{healthy.said}")
        self.patience = min(self.patience, 10 + 4 * first.seconds)
        by_kind = faults_for(records, random.Random(f"{seed} {self.name}"))
        return [fault for faults in by_kind.values() for fault in faults[:count]]

    def outcome(self, fault: Fault) -> tuple[str, str]:
        """One of OUTCOMES, and what Surefoot said. A fault that crashes or hangs is not silent."""
        unchecked = self.run(fault, "--verify=0")
        if unchecked.verdict in ("right", "hung") or "failed while" in unchecked.said:
            return "harmless", ""
        checked = dataclasses.replace(self, patience=3 * self.patience).run(fault)
        if "is wrong" not in checked.said:
            # The checks' own reads can draw a fault that strikes once, or order can decide.
            return "harmless" if checked.verdict == "right" else "missed", checked.said
        if checked.verdict == "right":
            return "recovered", checked.said
        return "error" if "context is lost" in checked.said else "missed", checked.said


def row(title: str, counts: Counter[str]) -> str:
    counted = counts.total() - counts["harmless"]
    share = f"{1 - counts['missed'] / counted:.1%}" if counted else ""
    cells = [title, counts.total(), counted, *(counts[each] for each in OUTCOMES[1:]), share]
    return f"| {' | '.join(map(str, cells))} |"


def run(entries: list[Entry], options: argparse.Namespace, python: Path, scratch: Path) -> bool:
    names = [entry.job.name for entry in entries]
    victims = [
        Victim(name, python, options.build, scratch / name, options.patience) for name in names
    ]
    cores = sorted(os.sched_getaffinity(0))
    for first in range(0, len(cores), 2):
        FREE_CORES.put(",".join(map(str, cores[first : first + 2])))
    with ThreadPoolExecutor(FREE_CORES.qsize()) as pool:
        chosen = pool.map(lambda victim: victim.faults(options.rounds, options.seed), victims)
        trials = [
            (victim, each)
            for victim, faults in zip(victims, chosen, strict=True)
            for each in faults
        ]
        outcomes = list(pool.map(lambda trial: trial[0].outcome(trial[1]), trials))
    results = [
        {
            "program": victim.name,
            "kind": fault.kind,
            "place": fault.place,
            "outcome": outcome,
            "log": said,
        }
        for (victim, fault), (outcome, said) in zip(trials, outcomes, strict=True)
    ]
    if options.json:
        options.json.write_text(json.dumps(results, indent=1) + "\n")

    print("| | planted | change the result | recovered | an error | missed | caught |")
    print("|---" * 7 + "|")
    groups = [("kind", *pair) for pair in KINDS.items()] + [
        ("program", name, name) for name in names
    ]
    for field, value, title in groups:
        print(row(title, Counter(each["outcome"] for each in results if each[field] == value)))
    print(row("**all**", Counter(each["outcome"] for each in results)), end="\n\n")
    for each in results:
        if each["outcome"] == "missed":
            print(f"- Missed in {each['program']}: {printable(each['place'])}")
    return True
