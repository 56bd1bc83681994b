"""In the cache, Surefoot trusts and removes only what it has written."""

import os

import pytest

OTHER_USER = 65534
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs to give files away")


def give_away(path):
    os.lchown(path, OTHER_USER, OTHER_USER)


@pytest.fixture
def cache(machine):
    folder = machine.root / "cache/surefoot"
    folder.mkdir(parents=True)
    return folder


@pytest.mark.parametrize("level", [".", ".."])
@pytest.mark.parametrize(
    "expose",
    [
        pytest.param(lambda path: path.chmod(0o777), id="writable"),
        pytest.param(give_away, id="owned", marks=needs_root),
        pytest.param(
            lambda path: (os.chown(path, 0, OTHER_USER), path.chmod(0o770)),
            id="group",
            marks=needs_root,
        ),
    ],
)
def test_a_private_place_stands_in_for_an_exposed_cache(machine, cache, level, expose):
    machine.add_driver("gpu")
    expose(cache / level)
    assert machine.driver_devices() == machine.driver_devices() == ["gpu"]
    assert len(machine.loads("gpu")) == 1
    vendors = machine.run("printenv", "OCL_ICD_VENDORS").stdout
    assert vendors.startswith(f"{machine.root}/surefoot-cache-{os.geteuid()}/")
    assert list(cache.iterdir()) == []


def test_a_chosen_cache_that_is_passed_over_gets_a_warning(machine, cache):
    (shared := machine.root / "shared").mkdir()
    shared.chmod(0o1777)
    result = machine.run("printenv", "OCL_ICD_VENDORS", SUREFOOT_CACHE_DIR=shared)
    assert result.stdout.startswith(f"{cache}/")
    assert "other users can change" in result.stderr


@pytest.mark.parametrize("is_foreign", [False, pytest.param(True, marks=needs_root)])
def test_nothing_behind_a_link_is_removed(machine, cache, is_foreign):
    (mine := machine.root / "mine").mkdir()
    # Behind another user's link, not even a name like those of ours puts a file at risk.
    large = mine / ("0123456789abcdef.h5" if is_foreign else "data.h5")
    old = mine / ("fedcba9876543210" if is_foreign else "experiment-2025a")
    large.touch()
    os.truncate(large, 300 << 20)
    old.mkdir()
    os.utime(old, (0, 0))
    (cache / "kernels-1").mkdir()
    for link in [cache / "verdicts", *(cache / f"kernels-1/{shelf:x}" for shelf in range(16))]:
        link.symlink_to(mine)
        if is_foreign:
            give_away(link)
    machine.add_driver("gpu")
    for device in ("cpu", "gpu"):
        machine.saxpy_device(machine.run(machine.saxpy, SUREFOOT_DEVICE=device))
    assert large.exists()
    assert old.exists()
    assert (len(list(mine.iterdir())) == 2) == is_foreign


@needs_root
def test_another_users_lock_file_hides_no_driver(machine, cache):
    machine.add_driver("gpu")
    machine.devices()
    for verdict in cache.glob("verdicts/*/*.verdict"):
        verdict.unlink()
        os.symlink("1", f"{verdict}.0.probing")
        give_away(f"{verdict}.0.probing")
    assert machine.driver_devices() == ["gpu"]
