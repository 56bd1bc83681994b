"""surefoot.tensor, against NumPy. Each chain of operations costs a kernel, so they are chosen."""

import copy
import operator
import pickle
import tracemalloc

import numpy as np
import pytest
import science_package

tensor = science_package.load("tensor")
errors = science_package.load("_errors")
pytestmark = pytest.mark.usefixtures("in_process")

TYPES = ["bool", "int32", "int64", "float32", "float64"]
REALS = np.random.default_rng(1).uniform(0.1, 0.9, (3, 4, 5))
WHOLE = np.arange(60).reshape(3, 4, 5) - 20


def assert_same(found, expected):
    expected = np.asarray(expected)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_allclose(found.numpy().astype(float), expected.astype(float), rtol=1e-6)


def test_types_promote_as_in_numpy_2():
    for a in TYPES:
        ours = tensor.ones(2, a)
        for b in TYPES:
            for other in (tensor.ones(2, b), np.ones(2, b), np.dtype(b).type(1)):
                assert (ours * other).dtype == (other * ours).dtype == np.promote_types(a, b)
        assert (ours * True).dtype == a
        assert (ours * 2).dtype == ("int64" if a == "bool" else a)
        assert (0.5 * ours).dtype == (ours / 2).dtype == (a if "float" in a else "float64")


def test_operators():
    names = "add sub mul truediv floordiv mod and_ or_ xor lt le gt ge eq ne"
    divisor = np.array([3, -7, 2, 5, -1])

    def all_of(a):
        operations = [getattr(operator, name) for name in names.split()]
        results = [each(a, divisor) for each in operations] + [
            each(9, a | 1) for each in operations
        ]
        return [*results, a**2, 2 ** abs(a), -a, +a, ~a]

    found, expected = all_of(tensor.asarray(WHOLE[0])), all_of(WHOLE[0])
    assert [each.dtype for each in found] == [each.dtype for each in expected]
    weigh = lambda results: sum(each * (1 + at / 7) for at, each in enumerate(results))
    assert_same(weigh(found), weigh(expected))
    a = tensor.asarray(WHOLE)
    assert_same(a[0] @ a[1].T, WHOLE[0] @ WHOLE[1].T)
    assert_same(REALS[0] @ a[1].T, REALS[0] @ WHOLE[1].T)
    assert (a == None) is False


def test_functions():
    special = pytest.importorskip("scipy.special")
    others = {"rsqrt": lambda x: x**-0.5, "erf": special.erf, "erfc": special.erfc}
    others |= {"lgamma": special.gammaln, "sigmoid": special.expit}
    found, expected = 0, 0
    for at, name in enumerate(tensor.__all__):
        ours = getattr(tensor, name)
        if "(x" not in ours.__doc__.split()[0]:
            continue
        theirs = others.get(name) or getattr(np, name, None) or getattr(np, "arc" + name[1:])
        operands = [REALS[0] + (name == "acosh"), -REALS[1]][: ours.__code__.co_argcount]
        assert ours(*operands).dtype == theirs(*operands).dtype, name
        found, expected = found + at * ours(*operands), expected + at * theirs(*operands)
    assert_same(found, expected)
    a = tensor.asarray(REALS, "float32")
    assert_same(
        tensor.where(a > 0.5, tensor.clip(a, 0, 0.7), 0),
        np.clip(REALS, 0, 0.7).astype("f4") * (REALS > 0.5),
    )
    assert_same(tensor.where(WHOLE > 0, 1, 0.5), np.where(WHOLE > 0, 1, 0.5))
    assert_same(a.map("mad(x, y, z)", 2, WHOLE.astype("f4")), (2 * REALS + WHOLE).astype("f4"))


@pytest.mark.parametrize(
    "name", ["sum", "prod", "mean", "min", "max", "argmin", "argmax", "all", "any", "var", "std"]
)
def test_reductions(name):
    found = getattr(tensor.asarray(REALS), name)(-1, keepdims=True)
    assert_same(found, getattr(REALS, name)(-1, keepdims=True))


def test_scans_norms_and_several_axes():
    a = tensor.asarray(REALS)
    assert_same(a.cumsum(1), REALS.cumsum(1))
    assert_same(a[0].cumprod(), REALS[0].cumprod())
    assert_same(a.norm(1, axis=(0, 2)), REALS.sum((0, 2)))
    assert float(a.var(ddof=1)) == pytest.approx(REALS.var(ddof=1))


KEYS = [
    -1,
    (1, 2, 3),
    np.s_[::-1, None, 1:99:2],
    np.s_[..., 3:0:-2],
    np.s_[2:1, :: -(10**30)],
    np.s_[:, [3, 0]],
    np.s_[1, :, np.array([[4], [-2]])],
    np.s_[..., 1, [0, 2]],
    np.s_[:, [True, False, False, True]],
    [],
    WHOLE % 3 == 0,
]


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_subscripts_read_and_write(key):
    ours, theirs = tensor.asarray(WHOLE), WHOLE.copy()
    assert_same(ours[key], theirs[key])
    for each in (ours, theirs):
        each[key] = 7 * WHOLE[key]
    assert_same(ours, theirs)


def test_views_share_elements_and_copies_do_not():
    a = tensor.asarray(WHOLE)
    copies = [a.copy(), copy.copy(a), copy.deepcopy(a), pickle.loads(pickle.dumps(a)), a.to("cpu")]
    row = a.reshape(12, -1).T[0]
    row *= 0
    a[a < 0] = 1
    expected = np.where(WHOLE < 0, 1, WHOLE) * (np.arange(5) > 0)
    assert_same(a, expected)
    for each in copies:
        assert_same(each, WHOLE)
    assert tensor.asarray(a) is a
    assert a.transpose(1, 2, 0)[None].squeeze().shape == (4, 5, 3)
    assert a.unfold(2, 2, 2).broadcast_to((2, 3, 4, 2, 2)).diagonal().shape == (2, 3, 4, 2)
    places = np.argmax(expected, 1)[:, None]
    assert_same(a.take_along_axis(places, 1), expected.max(1, keepdims=True))
    assert [int(each) for each in a[2, 0]] == expected[2, 0].tolist()


def test_making():
    assert_same(tensor.arange(2, 9, 3), np.arange(2, 9, 3))
    assert_same(tensor.arange(2.5), np.arange(2.5))
    assert_same(tensor.linspace(0, 1, 5), np.linspace(0, 1, 5))
    assert_same(tensor.eye(2, 3) + tensor.zeros(3) * tensor.full((2, 1), 4), np.eye(2, 3))
    assert_same(tensor.concatenate([tensor.ones(1, "int32"), [0.5]]), [1, 0.5])
    assert_same(tensor.stack([WHOLE, WHOLE], 1), np.stack([WHOLE, WHOLE], 1))
    assert_same(tensor.asarray(np.array([[1, 65535]], ">u2").T), np.int32([[1], [65535]]))
    assert_same(tensor.asarray(np.zeros((0, 2))), np.zeros((0, 2)))
    assert tensor.asarray(True).item() is True
    even, bell = (
        tensor.uniform(9999, 2, 4, seed=1).numpy(),
        tensor.normal(9999, 5, 2, seed=1).numpy(),
    )
    assert [even.min(), even.max(), bell.mean(), bell.std()] == pytest.approx([2, 4, 5, 2], abs=0.1)


def test_dlpack_and_arrays_cost_one_copy():
    values = np.arange(2**18, dtype="f4").reshape(512, -1)
    tensor.asarray(values)
    tracemalloc.start()
    ours = tensor.from_dlpack(values)
    assert tracemalloc.get_traced_memory()[1] < values.nbytes / 10
    back = np.from_dlpack(ours)
    assert tracemalloc.get_traced_memory()[1] < values.nbytes * 1.1
    tracemalloc.stop()
    np.testing.assert_array_equal(back, values)
    np.testing.assert_array_equal(np.from_dlpack(ours.T), values.T)
    np.testing.assert_array_equal(np.asarray(ours), values)
    with pytest.raises(BufferError, match="only as a copy"):
        ours.__dlpack__(copy=False)


def test_errors_name_the_cause():
    a = tensor.asarray(WHOLE, "int32")
    for kind, cause, attempt in [
        (errors.InputError, r"\(3, 4, 5\) and \(2,\) do not broadcast", lambda: a + [1, 2]),
        (errors.InputError, "int32 cannot hold in place", lambda: operator.itruediv(a, 2)),
        (errors.InputError, "complex128", lambda: tensor.asarray([1j])),
        (errors.InputError, "uint64", lambda: tensor.asarray(np.uint64([2**63]))),
        (errors.InputError, "int32", lambda: a + 2**40),
        (errors.InputError, "not one number", lambda: bool(a)),
        (errors.InputError, "only one array", lambda: a[[0], [1]]),
        (errors.KernelError, "nonsense", lambda: a.map("nonsense")),
        (IndexError, "index 3", lambda: a[3]),
        (IndexError, "too many", lambda: a[0, 0, 0, 0]),
        (IndexError, "mask of 2", lambda: a[[True, False]]),
    ]:
        with pytest.raises(kind, match=cause):
            attempt()
    assert_same(a + tensor.zeros(5, "int32"), WHOLE.astype("i4"))


def test_tensors_show_themselves():
    a = tensor.asarray(WHOLE[0])
    assert repr(a) == f"Tensor (4, 5) of int64 on cpu\n{WHOLE[0]}"
    assert str(WHOLE[0]) in a._repr_html_()
    np.testing.assert_array_equal(a.plot().images[0].get_array(), WHOLE[0])
    np.testing.assert_array_equal(a[1].plot().lines[0].get_ydata(), WHOLE[0, 1])
