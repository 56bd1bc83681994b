"""Tensors read, write and print what NumPy does."""

import io

import numpy as np
import pytest

TYPES = ["bool", "int32", "int64", "float32", "float64"]


@pytest.fixture
def echo(machine):
    """Loads each file's bytes as a tensor. Gives what it prints, and what it saves."""
    program = machine.build / "tests/tensor_echo"
    if not program.exists():
        pytest.skip("science/ is not built")

    def run(dtype, files):
        paths = [machine.root / f"{dtype}-{index}.npy" for index in range(len(files))]
        for path, contents in zip(paths, files, strict=True):
            path.write_bytes(contents)
        result = machine.execute(program, dtype, *paths)
        assert result.returncode == 0, result.stderr
        saved = [path.with_suffix(".npy.out") for path in paths]
        arrays = [np.load(path) if path.exists() else None for path in saved]
        return list(zip(result.stdout.split("\f")[:-1], arrays, strict=True))

    return run


def npy(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, np.asarray(array), version)
    return stream.getvalue()


def random_array(random, dtype):
    shape = random.choice([1, 2, 3, 7, 13, 30], size=random.integers(0, 4))
    values = random.normal(size=shape) + random.choice([0, 5])
    if dtype == "bool":
        return np.asarray(values > 0)
    if dtype.startswith("int"):
        return np.asarray(values * 10.0 ** random.integers(0, 8)).astype(dtype)
    # NumPy's versions differ on floats from 1e6 to 1e16.
    values = np.round(values, random.choice([0, 1, 3, 16])) * random.choice([1, 1, 100, 1e-6, 1e20])
    special = random.choice([np.nan, np.inf, -np.inf, -0.0], size=shape)
    return np.where(random.random(shape) < random.choice([0, 0.2]), special, values).astype(dtype)


@pytest.mark.parametrize("dtype", TYPES)
def test_printing_and_saving_match_numpy(echo, dtype):
    random = np.random.default_rng(1)
    arrays = [random_array(random, dtype) for _ in range(200)] + [np.zeros((2, 0), dtype)]
    if dtype == "float64":
        arrays += [
            np.array([1e-100, 1.5]),
            np.array([np.nan]),
            np.array([0.1234567899, 99.999999999]),
        ]
    for array, (text, saved) in zip(arrays, echo(dtype, list(map(npy, arrays))), strict=True):
        assert text == str(array)
        assert (saved.dtype, saved.shape, saved.tobytes()) == (dtype, array.shape, array.tobytes())


def test_every_usual_type_order_and_version_loads(echo):
    values = np.arange(24).reshape(2, 3, 4)
    kinds = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
    codes = ["?", *(order + kind for order in "<>" for kind in kinds)]
    arrays = [values.astype(code, order=order) for code in codes for order in "CF"]
    arrays.append(np.array([6e-8, -65504, np.inf, np.nan, 0.1], "f2"))
    files = [npy(array, (index % 3 + 1, 0)) for index, array in enumerate(arrays)]
    for array, (_, saved) in zip(arrays, echo("float64", files), strict=True):
        np.testing.assert_array_equal(saved, array.astype(float))


def test_bad_files_are_refused_with_the_cause(echo):
    good = npy(np.arange(6).reshape(2, 3))
    archive = io.BytesIO()
    np.savez(archive, a=[1])
    padding = b" " * 20
    causes = [
        (b"", "not a .npy file"),
        (archive.getvalue(), ".npz archive"),
        (good[:-1], "needs 48 bytes of data, and it has 47"),
        (good[:6] + b"\x09" + good[7:], "version 9"),
        (good.replace(b"(2, 3)", b"(-2,3)"), "not a list of sizes"),
        (good.replace(b"3), }" + padding, b"3" + b"0" * 18 + b"), }  "), "too large"),
        (good.replace(b"3), }" + padding, b"3" + b"0" * 12 + b"), }" + b" " * 8), "cut short"),
        (good.replace(b"descr", b"\x1b[2Jr"), "unknown key"),
        (npy([1j]), "its type is '<c16'"),
        (npy([None]), "its type is '|O'"),
        (npy(np.zeros(1, "f4,i4")), "records"),
        (npy([1, 2**31]), "element 1 of its int64 data does not fit int32"),
        (npy([0.5]), "does not fit int32"),
        (npy([np.nan]), "does not fit int32"),
        *((good[:end], "refused") for end in range(len(good))),
    ]
    results = echo("int32", [contents for contents, _ in causes])
    for (_, cause), (text, saved) in zip(causes, results, strict=True):
        assert cause in text and "\x1b" not in text
        assert saved is None
