"""darktable develops a raw photograph with its default modules, and exports it at half size.

The figure is darktable's own for its pixel pipeline. Its CPU code gives the right picture.
"""

import re
import shutil
import struct
import subprocess
from functools import partial
from pathlib import Path
from typing import Any

from harness.job import OPENCL, Job, NotOnOpenCL, Setting, Timed, Unavailable, Work, lazy, require

np = lazy("numpy")

BYTE, ASCII, SHORT, LONG, RATIONAL, SIGNED_RATIONAL = 1, 2, 3, 4, 5, 10
CODES = {BYTE: "B", ASCII: "B", SHORT: "H", LONG: "I", RATIONAL: "I", SIGNED_RATIONAL: "i"}
WHITE = 16383


def write_dng(path: Path, mosaic: Any) -> None:
    """The least that a DNG of an RGGB sensor needs. Its pixels come first, after the header."""
    height, width = mosaic.shape
    pixels = mosaic.astype("<u2").tobytes()
    xyz_to_camera = [3241, -1537, -499, -969, 1876, 42, 56, -204, 1057]
    tags: dict[int, tuple[int, Any]] = {
        254: (LONG, [0]),  # NewSubfileType
        256: (LONG, [width]),
        257: (LONG, [height]),
        258: (SHORT, [16]),  # BitsPerSample
        259: (SHORT, [1]),  # Compression
        262: (SHORT, [32803]),  # PhotometricInterpretation: a colour filter array
        271: (ASCII, b"Synthetic\0"),  # Make
        272: (ASCII, b"Bayer\0"),  # Model
        273: (LONG, [8]),  # StripOffsets
        277: (SHORT, [1]),  # SamplesPerPixel
        278: (LONG, [height]),  # RowsPerStrip
        279: (LONG, [len(pixels)]),  # StripByteCounts
        33421: (SHORT, [2, 2]),  # CFARepeatPatternDim
        33422: (BYTE, [0, 1, 1, 2]),  # CFAPattern
        50706: (BYTE, [1, 4, 0, 0]),  # DNGVersion
        50717: (LONG, [WHITE]),  # WhiteLevel
        50721: (SIGNED_RATIONAL, [part for each in xyz_to_camera for part in (each, 1000)]),
        50728: (RATIONAL, [1] * 6),  # AsShotNeutral
        50778: (SHORT, [21]),  # CalibrationIlluminant1: D65
    }
    body, entries = pixels, b""
    for tag, (kind, values) in tags.items():
        value = struct.pack(f"<{len(values)}{CODES[kind]}", *values)
        if len(value) > 4:
            body, value = body + value, struct.pack("<I", 8 + len(body))
        count = len(values) // 2 if kind in (RATIONAL, SIGNED_RATIONAL) else len(values)
        entries += struct.pack("<HHI4s", tag, kind, count, value)
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    path.write_bytes(b"II*\0" + struct.pack("<I", 8 + len(body)) + body + directory)


def scene(width: int, height: int) -> Any:
    y, x = np.mgrid[:height, :width]
    light = np.exp(1.5 * np.sin(x / 170 + x % 2 + y % 2) * np.cos(y / 110) - 2)
    return np.random.default_rng(1).poisson(light * 2000) * (WHITE // 2000)


def exporting(opencl: bool, setting: Setting) -> Work:
    if shutil.which("darktable-cli") is None:
        raise Unavailable("darktable is not installed")
    width, height = (max(256, 8 * round(side * setting.scale**0.5 / 8)) for side in (3000, 2000))
    raw, config = setting.scratch / "scene.dng", setting.scratch / "config"
    write_dng(raw, scene(width, height))

    def export(on_device: bool, name: str) -> str:
        picture = setting.scratch / name
        picture.unlink(missing_ok=True)
        command: list[str | Path] = ["darktable-cli", raw, picture, "--width", str(width // 2)]
        command += ["--hq", "1", "--core", "-d", "perf", "--configdir", config]
        command += ["--cachedir", setting.scratch / "cache"]
        command += ["--conf", "opencl=TRUE"] if on_device else ["--disable-opencl"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def pixels_of(name: str) -> Any:
        return np.frombuffer((setting.scratch / name).read_bytes().split(b"\n", 3)[3], "<f4")

    if opencl:
        # The eighth number in a device's line of settings disables it, as it does at first for CPUs.
        export(True, "found.pfm")
        settings = config / "darktablerc"
        pattern = r"(?m)^(cldevice_v\d+_[^=]*=(?:\S+ ){7})1"
        settings.write_text(re.sub(pattern, r"\g<1>0", settings.read_text()))

    def step() -> Timed:
        log = export(opencl, "found.pfm")
        if opencl and not re.search("processed .demosaic. on GPU", log):
            raise NotOnOpenCL
        return Timed(float(re.findall(r"pixel pipeline processing took ([\d.]+)", log)[-1]))

    def check() -> None:
        export(False, "wanted.pfm")
        error = abs(pixels_of("found.pfm") - pixels_of("wanted.pfm")).mean()
        require(error < 2e-3, f"the picture is off by {error:.2g} on average")

    return Work(step, check)


JOBS = [
    Job(
        "darktable",
        "darktable, developing a raw photograph of 6 megapixels",
        {OPENCL: partial(exporting, True), "own code": partial(exporting, False)},
        needs=("numpy",),
    )
]
