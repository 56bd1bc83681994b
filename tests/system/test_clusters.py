"""Each local rank's default GPU and share of the cores."""

import os
import sys

import pytest
from launchers import MPIRUN, needs_mpirun

CORES = sorted(os.sched_getaffinity(0))


def open_mpi(rank, count):
    return {"OMPI_COMM_WORLD_LOCAL_RANK": rank, "OMPI_COMM_WORLD_LOCAL_SIZE": count}


def slurm(rank, counts, node):
    return {"SLURM_LOCALID": rank, "SLURM_STEP_TASKS_PER_NODE": counts, "SLURM_NODEID": node}


def shown(machine, **env):
    result = machine.run("clinfo", "--list", **env)
    return [line.split(": ")[1] for line in result.stdout.splitlines() if "Device #" in line]


def test_gpus_are_dealt_out(machine):
    machine.add_driver("Big", "devices 3")
    everything = shown(machine)
    assert len(everything) == 3
    for env, places in [
        (open_mpi(1, 3), [1]),
        (open_mpi(0, 2), [0, 2]),
        (open_mpi(1, 2), [1]),
        (open_mpi(5, 8), [2]),
        ({"MPI_LOCALRANKID": 2, "MPI_LOCALNRANKS": 3}, [2]),
        (slurm(0, "1(x2),3,2", 2), [0]),
        (slurm(0, "1(x2),3,2", 3), [0, 2]),
        (slurm(0, "1(x2),3,2", 1), [0, 1, 2]),
        ({**slurm(0, "3", 0), **open_mpi(1, 3)}, [1]),
        ({**open_mpi(1, 3), "SUREFOOT_DEVICE": "gpu"}, [1]),
        ({**open_mpi(1, 3), "SUREFOOT_DEVICE": everything[2]}, [2]),
        ({"SLURM_LOCALID": 0, "SLURM_TASKS_PER_NODE": 3}, [0, 1, 2]),  # A batch script's shell.
        ({**slurm(0, "3", 0), "SLURM_PTY_PORT": 40000}, [0, 1, 2]),  # That of `srun --pty`.
        ({**slurm(1, "2", 0), "SLURM_GPUS_PER_TASK": "a100:2,v100:1"}, [0, 1, 2]),
        ({**slurm(1, "2", 0), "SLURM_TRES_PER_TASK": "cpu=1,gres/gpu=3"}, [0, 1, 2]),
        ({**slurm(1, "2", 0), "SLURM_GPUS_ON_NODE": 6}, [0, 1, 2]),
        ({**slurm(1, "3", 0), "SLURM_GPUS_PER_TASK": 1, "SLURM_TRES_PER_TASK": "cpu=8"}, [1]),
        ({**slurm(0, "1", 0), "SLURM_GPUS_PER_TASK": 3, **open_mpi(1, 3)}, [1]),
        (open_mpi(3, 3), [0, 1, 2]),
        (open_mpi("x", 0), [0, 1, 2]),
    ]:
        assert shown(machine, **env) == [everything[place] for place in places], env
    assert shown(machine, **open_mpi(1, 3), SUREFOOT_DEVICE="all")[:3] == everything


def test_a_rank_that_is_shown_one_gpu_takes_it(machine):
    machine.add_driver("Only")
    machine.add_driver("Small", "type integrated")
    assert shown(machine, **open_mpi(1, 2))[0] == "Only"


def test_no_rank_is_dealt_a_tiny_gpu(machine):
    machine.add_driver("Large", "units 96")
    machine.add_driver("Tiny", "units 2")
    assert shown(machine, **open_mpi(1, 2))[0] == "Large"


def threads(machine, *wrapper, **env):
    command = (*wrapper, machine.surefoot, "run", "--", "clinfo", "--raw")
    lines = machine.execute(*command, **env).stdout.splitlines()
    return sorted(int(line.split()[-1]) for line in lines if "MAX_COMPUTE_UNITS" in line)


def test_cores_are_shared_out(machine):
    [cores] = threads(machine)
    halves = [max(cores // 2, 1), (cores + 1) // 2]
    assert threads(machine, **open_mpi(1, 2)) + threads(machine, **open_mpi(0, 2)) == halves
    assert threads(machine, "sh", "-c", '"$@"; true', "sh", **open_mpi(1, 2)) == halves[:1]
    assert threads(machine, "taskset", "-c", CORES[0], **open_mpi(0, 2)) == [1]
    assert threads(machine, **open_mpi(1, 2), SUREFOOT_THREADS=5) == [5]


@pytest.mark.skipif(len(CORES) < 4, reason="needs four cores")
def test_a_bound_rank_keeps_its_cores(machine):
    if threads(machine)[0] < 4:
        pytest.skip("the quota is under four cores")
    bound = ("taskset", "-c", f"{CORES[0]},{CORES[1]}")
    script = (sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])")
    assert threads(machine, *bound, *script, **open_mpi(0, 2)) == [2]


@needs_mpirun
def test_under_mpirun(machine):
    [cores] = threads(machine)
    assert threads(machine, *MPIRUN, "-n", 2) == [max(cores // 2, 1), (cores + 1) // 2]
    machine.add_driver("Big", "devices 2")
    lines = machine.execute(*MPIRUN, "-n", 2, machine.surefoot, "run", "--", "clinfo", "--list")
    names = [line.split(": ")[1] for line in lines.stdout.splitlines() if "Device #" in line]
    assert sorted(names) == shown(machine)
