"""The transport's own source under a model checker, since x86 hides most faults of memory order."""

import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SOURCES = HERE.parents[1] / "src"
EDITS = {
    "ipc/channel.hpp": {
        "#include <atomic>": '#include "model.hpp"',
        "std::atomic<": "model::Atomic<",
        "ring_size = std::size_t{1} << 20": "ring_size = model::ring_size",
        "header_size = std::size_t{64} << 10": "header_size = model::header_size",
    },
    "ipc/channel.cpp": {
        "os::futex_wait(own_->asleep_for, wants, deadline)": (
            "model::futex_wait(&own_->asleep_for, wants)"
        ),
        "os::futex_wake_all(": "model::futex_wake(&",
        "  written_ += bytes.size();": (
            "  model::touch(outgoing_ring_, written_, bytes.size(), true); written_ += bytes.size();"
        ),
        "  read_ += count;": "  model::touch(incoming_ring_, read_, count, false); read_ += count;",
    },
}


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    (folder / "ipc").mkdir()
    for name, edits in EDITS.items():
        text = (SOURCES / name).read_text()
        for old, new in edits.items():
            assert old in text
            text = text.replace(old, new)
        (folder / name).write_text(text)
    flags = ["-std=c++20", "-O1", "-w", "-fno-access-control", "-U_FORTIFY_SOURCE"]
    flags += ["-fno-sized-deallocation", "-DXXH_INLINE_ALL", "-DCL_TARGET_OPENCL_VERSION=300"]
    flags += [f"-I{path}" for path in (folder, SOURCES, HERE / "ordering")]
    files = sorted(HERE.glob("ordering/*.cpp"))
    subprocess.run(["c++", *flags, *files, "-o", folder / "model"], check=True)
    return folder / "model"


def test_no_order_of_accesses_loses_a_message_or_a_wake_up(checker):
    result = subprocess.run([checker], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[:5000]


@pytest.mark.parametrize(
    ("counter", "fault"),
    [("written", "DATA RACE"), ("read", "DATA RACE"), ("asleep_for", "DEADLOCK")],
)
def test_the_checker_finds_a_counter_that_is_relaxed(checker, counter, fault):
    result = subprocess.run([checker, counter], capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert fault in result.stdout
