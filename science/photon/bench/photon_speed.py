"""Times science/photon beside its peers, interleaved. docs/photon.md has the figures."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
LAYERS = HERE.parents[1] / "examples/photon/three_layers.mci"
CASES = ("layers", "sphere", "cube")

Job = tuple[list[object], dict[str, str]]


def measure(job: Job) -> tuple[float, float]:
    """Photons a second, and the fraction absorbed."""
    command, variables = job
    run = subprocess.run(
        [str(word) for word in command],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )
    marked = [line for line in run.stdout.splitlines() if line.startswith("result ")]
    if run.returncode != 0 or not marked:
        sys.exit(f"{command}: status {run.returncode}\n{run.stdout[-2000:]}{run.stderr[-2000:]}")
    _, rate, absorbed = marked[-1].split()
    return float(rate), float(absorbed)


def compare(title: str, ours: Job, peer: Job, rounds: int) -> None:
    pairs = [(measure(ours), measure(peer)) for _ in range(rounds)]
    (_, absorbed), (_, peer_absorbed) = pairs[0]
    if abs(absorbed - peer_absorbed) > 0.02:
        sys.exit(f"{title}: the answers differ, {absorbed} absorbed against {peer_absorbed}")
    rates = [statistics.median(pair[side][0] for pair in pairs) for side in (0, 1)]
    ratios = sorted(own[0] / other[0] for own, other in pairs)
    print(
        f"{title}: {rates[0]:,.0f} photons/s against {rates[1]:,.0f}, "
        f"{statistics.median(ratios):.2f}x ({ratios[0]:.2f} to {ratios[-1]:.2f}); "
        f"absorbed {absorbed:.4f} and {peer_absorbed:.4f}",
        flush=True,
    )


def conda_pocl(build: Path) -> str:
    """PyTissueOptics crashes on this scene with Debian's PoCL 3.1."""
    prefix = build.resolve() / "peers/pocl"
    registration = prefix / "etc/OpenCL/vendors/pocl.icd"
    if not registration.exists():
        if shutil.which("micromamba") is None:
            sys.exit("the sphere needs micromamba on the PATH, or a recent PoCL named by --pocl")
        create = ["micromamba", "create", "-y", "-p", str(prefix), "-c", "conda-forge"]
        subprocess.run([*create, "pocl-cpu=7.1"], check=True, stdout=sys.stderr)
    return registration.read_text().strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument(
        "--cases", nargs="+", choices=CASES, default=CASES[:2], help="cube needs a GPU"
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pocl", help="the driver for PyTissueOptics; by default conda's PoCL 7.1")
    parser.add_argument("--gpu-driver", default="libnvidia-opencl.so.1", help="that for MCX-CL")
    options = parser.parse_args()

    program = options.build / "bin/surefoot-bench-photon"
    peers = [sys.executable, "-B", HERE / "photon_peers.py"]
    cpu = {"SUREFOOT_DEVICE": "cpu"}
    with tempfile.TemporaryDirectory() as vendors:

        def only(library: str) -> dict[str, str]:
            Path(vendors, "only.icd").write_text(library + "\n")
            return {"OCL_ICD_VENDORS": vendors + "/", "OCL_ICD_FILENAMES": "", "MPLBACKEND": "Agg"}

        if "layers" in options.cases:
            compare(
                "three layers, against a scalar loop",
                ([program, LAYERS, 1e6, "plain"], cpu),
                ([program, LAYERS, 1.5e5, "scalar"], cpu),
                options.rounds,
            )
        if "sphere" in options.cases:
            pocl = only(options.pocl or conda_pocl(options.build))
            compare(
                "mesh sphere, against PyTissueOptics on PoCL",
                ([program, HERE / "sphere.toml", 1.5e5, "fluence"], cpu),
                ([*peers, "pytissueoptics", 1e4], pocl | {"PTO_CI_MODE": "1"}),
                options.rounds,
            )
        if "cube" in options.cases:
            gpu = {"SUREFOOT_DEVICE": "gpu", "SUREFOOT_FALLBACK": "0"}
            compare(
                "cube, against MCX-CL",
                ([program, HERE / "cube.toml", 3e8, "fluence"], gpu),
                ([*peers, "mcxcl", 3e8], only(options.gpu_driver)),
                options.rounds,
            )


if __name__ == "__main__":
    main()
