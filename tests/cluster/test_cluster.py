"""Real launchers on two nodes. tests/cluster/run makes the nodes, and runs this on the first."""

import json
import os
import pty
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

pytestmark = pytest.mark.skipif(os.uname().nodename != "node1", reason="run `./dev cluster`")

ON_NODE = Path(__file__).with_name("on-node")
LAYERS = Path(__file__).parents[2] / "examples/photon/three_layers.mci"
SRUN = ("srun", "--nodes=2", "--ntasks-per-node=2")
# Each starts two ranks on each node.
LAUNCHERS = {
    "srun-pmix": (*SRUN, "--mpi=pmix"),
    "srun-pmi2": (*SRUN, "--mpi=pmi2"),
    "open-mpi": (
        *("mpirun.openmpi", "--allow-run-as-root", "--bind-to", "none"),
        *("--mca", "plm_rsh_agent", ON_NODE, "--host", "node1:2,node2:2"),
    ),
    "mpich": (
        *("mpirun.mpich", "-launcher", "rsh", "-launcher-exec", ON_NODE),
        *("-hosts", "node1:2,node2:2", "-n", 4),
    ),
}
PONI = """Distance: 0.1
Poni1: 0.003
Poni2: 0.003
Rot1: 0
Rot2: 0
Rot3: 0
PixelSize1: 1e-4
PixelSize2: 1e-4
Wavelength: 1e-10
"""


@pytest.fixture
def cluster(machine):
    """The nodes share the cache, and show their real names."""
    del machine.env["SUREFOOT_SYSROOT"]
    # They also share a kernel, through which MPI must not take a short cut.
    machine.env.update(
        UCX_TLS="tcp,self", OMPI_MCA_pml="ob1", OMPI_MCA_btl="tcp,self", PMIX_MCA_gds="hash"
    )
    return machine


@pytest.fixture(params=LAUNCHERS)
def launcher(request):
    return LAUNCHERS[request.param]


def output(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def each_rank(script, cluster):
    return ("bash", "-c", script, cluster.surefoot)


def gpus_shown(cluster, launcher, prefix=""):
    """For each rank, its node and the GPUs that it is shown."""
    script = f"""echo $(hostname) $({prefix} "$0" run -- clinfo -l | grep -o 'gpu [0-9]')"""
    return sorted(output(cluster.execute(*launcher, *each_rank(script, cluster))).splitlines())


def test_each_rank_gets_a_gpu_and_each_node_probes_once(cluster, launcher):
    cluster.add_driver("gpu", "devices 2")
    output(cluster.run("clinfo", "-l", SUREFOOT_CACHE_DIR=cluster.root / "apart"))
    loads_in_one_probe = len(cluster.loads("gpu"))
    expected = ["node1 gpu 0", "node1 gpu 1", "node2 gpu 0", "node2 gpu 1"]
    assert gpus_shown(cluster, launcher) == expected
    # Open MPI's launcher loads drivers too, through hwloc.
    assert cluster.loads("gpu").count("surefoot-driver") == 3 * loads_in_one_probe


def test_a_task_keeps_all_the_gpus_that_slurm_gives_it(cluster):
    driver = cluster.build / "lib/libsurefoot-test-driver.so"
    # The test driver takes no notice of the variable by which Slurm hides the other tasks' GPUs.
    visible = "$(tr , ' ' <<<$CUDA_VISIBLE_DEVICES | wc -w)"
    prefix = f'OCL_ICD_VENDORS={driver} SUREFOOT_TEST_FAULT="name gpu; devices {visible}"'
    expected = ["node1 gpu 0 gpu 1"] * 2 + ["node2 gpu 0 gpu 1"] * 2
    assert gpus_shown(cluster, (*SRUN, "--gpus-per-task=2"), prefix) == expected


def photon(cluster, name, *launcher):
    command = (cluster.surefoot, "photon", LAYERS, "--photons", 50001, "--json", "-o", name)
    result = cluster.execute(*launcher, *command)
    fluence = (cluster.root / name / "fluence.npy").read_bytes() if not result.returncode else None
    return (json.loads(output(result)), fluence), result.stderr


def test_photon_gives_the_bits_of_one_rank(cluster, launcher):
    assert photon(cluster, "four", *launcher)[0] == photon(cluster, "one")[0]


def test_a_drivers_crash_on_one_rank_changes_no_bit(cluster, launcher):
    driver = cluster.add_driver("Fragile", "crash launch 1 after", register=False)
    rank = "${OMPI_COMM_WORLD_RANK:-${PMI_RANK:-$SLURM_PROCID}}"
    script = f'if (({rank} == 3)); then export OCL_ICD_VENDORS={driver}; fi; exec "$0" "$@"'
    result, messages = photon(cluster, "four", *launcher, "bash", "-c", script)
    assert "Fragile" in messages
    assert set(cluster.loads("Fragile")) == {"surefoot-driver"}
    assert result == photon(cluster, "one")[0]


def test_integrate_gives_the_bits_of_one_rank(cluster, launcher):
    (cluster.root / "a.poni").write_text(PONI)
    np.save(cluster.root / "frames.npy", np.random.default_rng(1).poisson(50, (40, 64, 64)))

    def integrate(name, *launcher):
        words = ("integrate", "frames.npy", "--poni", "a.poni", "--npt", 30, "-o", name)
        output(cluster.execute(*launcher, cluster.surefoot, *words))
        with h5py.File(cluster.root / name) as file:
            return {key: values[:].tobytes() for key, values in file["entry/data"].items()}

    assert integrate("four.h5", *launcher) == integrate("one.h5") != {}


def test_ranks_that_cannot_meet_say_so(cluster):
    result = cluster.execute(*SRUN, "--mpi=none", cluster.surefoot, "photon", LAYERS)
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert "pmix" in result.stderr.lower()  # Some builds of Open MPI say so before we can.


@pytest.mark.parametrize("mpi", ["none", "pmi2"])
def test_an_interactive_shell_is_no_rank_but_can_start_ranks(cluster, mpi):
    cluster.add_driver("gpu", "devices 2")
    (cluster.root / "typed").write_text(f"""
        [ -t 0 ] || exit 0
        count() {{ "$@" {cluster.surefoot} run -- clinfo -l | grep -c 'Device #'; }}
        {{ count; count srun --overlap --mpi=none -n 2 </dev/null; }} >counts
        {cluster.surefoot} photon {LAYERS} --photons 1000 --json >alone
    """)
    command = ["srun", "--nodes=1", "--ntasks=2", f"--mpi={mpi}", "--pty", "bash", "typed"]
    keyboard, terminal = pty.openpty()
    with open(keyboard), open(terminal):
        streams = {"stdin": terminal, "stdout": terminal}
        subprocess.run(
            command, env=cluster.env, cwd=cluster.root, timeout=60, check=True, **streams
        )
    # Both GPUs for the shell, and then one for each of two ranks.
    assert (cluster.root / "counts").read_text().split() == ["2", "2"]
    assert json.loads((cluster.root / "alone").read_text())["photons"] == 1000
