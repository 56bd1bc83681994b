"""Compares the engine's NEON code with its scalar code, for the kernels of `./dev bench kernels`.

QEMU records the instructions that some groups of the real launch execute, and llvm-mca estimates
their cycles. It knows neither caches nor mispredicted branches. Run it by `./dev arm cycles`.
"""

import argparse
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

PROGRAM = Path(__file__).parents[2] / "build-arm/tests/sampled_launch"
ARM = ["-triple=aarch64", "-mcpu=neoverse-n1"]
# A longer trace is estimated from this many windows, spread evenly.
WINDOWS, WINDOW = 16, 2500
# Most lanes of this kernel wait for the longest walk, which four lanes to a register cannot
# make up for. The engine finds that out only by timing scalar code as the kernel runs.
KNOWN_TO_BE_SLOWER = {"walk"}
VECTOR_REGISTER = re.compile(r"\b(v\d+\.|q\d+\b)")


@dataclass
class Trace:
    words: list[int]
    summary: str


def kernels_and_filter():
    """The filter leaves out all code that is loaded from a file, but for SLEEF's."""
    names, maps = subprocess.check_output([PROGRAM], text=True).split("\n\n")
    ranges, start = [], 0
    for line in maps.splitlines():
        addresses, rights, *_, file = line.split()
        if "x" in rights and file.startswith("/") and "sleef" not in file:
            begin, end = (int(address, 16) for address in addresses.split("-"))
            if begin > start:
                ranges.append(f"{start:#x}..{begin - 1:#x}")
            start = end
    return names.split(), ",".join([*ranges, f"{start:#x}..{2**48:#x}"])


def trace(kernel, lanes, addresses):
    logging = {"QEMU_LOG": "in_asm,exec,nochain", "QEMU_DFILTER": addresses}
    log = subprocess.run(
        [PROGRAM, kernel, str(lanes)],
        env=os.environ | logging,
        capture_output=True,
        text=True,
        check=False,
    )
    if log.returncode != 0:
        sys.exit(f"{kernel} failed: {log.stderr[-500:]}")
    blocks, block, words, marks = {}, [], [], 0
    for line in log.stderr.splitlines():
        if line.startswith("Trace") and marks == 1:
            words += blocks[int(line.split("/")[1], 16)]
        elif line.startswith("IN:"):
            block = []
        elif line.startswith("0x"):
            address, word = line.split()[:2]
            if not block:
                blocks[int(address[:-1], 16)] = block
            block.append(int(word, 16))
        elif line == "mark":
            marks += 1
    return Trace(words, re.search(rf"kernel {kernel}: ([^,\n]*)", log.stderr)[1])


def disassemble(words):
    distinct = sorted(set(words))
    text = "\n".join(" ".join(map(hex, word.to_bytes(4, "little"))) for word in distinct)
    listing = subprocess.check_output(["llvm-mc-19", "--disassemble", *ARM], input=text, text=True)
    lines = [line for line in listing.splitlines() if not line.strip().startswith(".")]
    instruction = dict(zip(distinct, lines, strict=True))
    return [instruction[word] for word in words]


def cycles(instructions, core):
    windows = [instructions]
    if len(instructions) > WINDOWS * WINDOW:
        step = len(instructions) // WINDOWS
        windows = [instructions[at * step :][:WINDOW] for at in range(WINDOWS)]
    text = "".join("\n".join(["# LLVM-MCA-BEGIN", *w, "# LLVM-MCA-END\n"]) for w in windows)
    # The trace follows each call, so the call itself is only a branch.
    command = ["llvm-mca-19", "-mtriple=aarch64", f"-mcpu={core}", "-iterations=1"]
    command += ["-call-latency=1", "-instruction-info=0", "-resource-pressure=0"]
    command += ["-skip-unsupported-instructions=lack-sched"]  # The models have no atomics.
    report = subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout
    total = sum(map(int, re.findall(r"Total Cycles: +(\d+)", report)))
    return total * len(instructions) / sum(map(len, windows))


def main():
    parser = argparse.ArgumentParser(prog="./dev arm cycles", description=__doc__)
    parser.add_argument("kernels", nargs="*", help="by default, all")
    parser.add_argument("--lanes", type=int, default=0, help="by default, the engine's choice")
    options = parser.parse_args()
    kernels, addresses = kernels_and_filter()
    cores = ("neoverse-n1", "neoverse-v2")
    print("| kernel | code | NEON instructions | scalar cycles, N1 | gain, N1 | gain, V2 |")
    print("|---|---|---:|---:|---:|---:|")
    failed = []
    for kernel in options.kernels or kernels:
        chosen = trace(kernel, options.lanes, addresses)
        vector, scalar = disassemble(chosen.words), disassemble(trace(kernel, 1, addresses).words)
        share = sum(bool(VECTOR_REGISTER.search(line)) for line in vector) / len(vector)
        before = [cycles(scalar, core) for core in cores]
        gains = [plain / cycles(vector, core) for plain, core in zip(before, cores, strict=True)]
        figures = [f"{share:.0%}", f"{before[0]:,.0f}", *(f"{gain:.2f}" for gain in gains)]
        print(f"| {' | '.join([kernel, chosen.summary, *figures])} |", flush=True)
        if (min(gains) < 1) != (kernel in KNOWN_TO_BE_SLOWER) or "lanes" not in chosen.summary:
            failed.append(kernel)
    return f"Scalar, or on the unexpected side of that: {' '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
