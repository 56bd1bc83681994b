"""Which drivers are found, how their devices rank, and which of them programs are shown."""

import os

import pytest


def shown(machine, *flags, **env):
    """The platforms and devices that a program sees, as clinfo lists them."""
    result = machine.run("clinfo", "--list", "--raw", flags=flags, **env)
    assert (result.returncode, result.stderr) == (0, "")
    names = [line.split(": ", 1)[1] for line in result.stdout.splitlines()]
    pairs = zip(names[::2], names[1::2], strict=True)
    return ["engine" if platform == "Surefoot CPU" else device for platform, device in pairs]


def test_each_form_of_the_loaders_variables(machine):
    library = machine.add_driver("one")
    listed = machine.add_driver("listed", register=False)
    for vendors in ("vendors", f"{machine.vendors}/", machine.vendors / "one.icd", library):
        assert shown(machine, OCL_ICD_VENDORS=vendors) == ["one"]
    assert shown(machine, OCL_ICD_VENDORS="one.icd", OPENCL_VENDOR_PATH=machine.vendors) == ["one"]
    assert shown(machine, OCL_ICD_FILENAMES=f":{listed}:") == ["listed", "one"]


def test_other_sources_count_only_without_ocl_icd_vendors(machine):
    machine.add_driver("pathed")
    conda = machine.root / "etc/OpenCL/vendors"
    conda.mkdir(parents=True)
    (conda / "conda.icd").write_text(machine.add_driver("conda", register=False).name)
    hidden = machine.add_driver("amdocl64", register=False)
    sources = {"OPENCL_VENDOR_PATH": machine.vendors, "CONDA_PREFIX": machine.root}
    sources["LD_LIBRARY_PATH"] = hidden.parent

    found = machine.devices(OCL_ICD_VENDORS=None, **sources)
    assert {"pathed", "conda", "amdocl64"} <= {device["name"] for device in found}
    assert sum(device["id"].startswith("pocl-") for device in found) == 1  # From /etc.
    assert machine.driver_devices(OCL_ICD_VENDORS=conda / "..", **sources) == []


def test_one_library_under_several_names_is_probed_once(machine):
    library = machine.add_driver("card")
    alias = machine.root / "lib/libalias.so.1"
    alias.symlink_to(library)
    machine.register("link", alias)
    machine.register("searched", alias.name)
    assert machine.driver_devices(LD_LIBRARY_PATH=alias.parent) == ["card"]
    assert machine.loads("card") == ["surefoot-driver"]
    assert machine.driver_devices("--skip-drivers", "link.icd") == []
    assert machine.loads("card") == ["surefoot-driver"]


def test_cards_merge_by_uuid_and_never_by_name(machine):
    machine.add_driver("a", "name twin", "uuid first", "wrong")
    machine.add_driver("b", "name twin", "uuid first")
    machine.add_driver("c", "name twin", "uuid first")
    machine.add_driver("d", "name twin", "uuid second")
    assert [device["id"].split("-")[0] for device in machine.devices()] == ["b", "d", "cpu"]


def test_unusable_icd_files_get_a_message_each(machine):
    library = machine.add_driver("card", register=False)
    (machine.vendors / "a.icd").write_bytes(b"")
    (machine.vendors / "b.icd").write_bytes(b"x" * 10**6)
    (machine.vendors / "c.icd").write_bytes(b"\x7fELF\x02\x01\x00\x1b[2J")
    os.mkfifo(machine.vendors / "d.icd")
    (machine.vendors / "e.icd").write_text(f"\ufeff# Our card\r\n\r\n  {library} \r\n")
    (machine.vendors / "f.icd.disabled").write_text("libgone.so\n")
    result = machine.run(machine.saxpy)
    assert machine.saxpy_device(result) == "card"
    causes = ["a.icd names no library", "b.icd is larger", "c.icd is not UTF-8", "d.icd is not a"]
    for cause, warning in zip(causes, result.stderr.splitlines(), strict=True):
        assert cause in warning


def test_ranking_listing_and_selection(machine):
    machine.add_driver("a", "name llvmpipe", "units 999")
    machine.add_driver("b", "name Processor", "type cpu", "units 999")
    machine.add_driver("c", "name Board", "type accelerator")
    machine.add_driver("d", "name Small GPU", "type integrated", "units 999")
    machine.add_driver("e", "name Card")
    machine.add_driver("f", "name Big GPU", "units 80")
    gpus = ["Big GPU", "Card", "Small GPU"]
    devices = machine.devices()
    names = ["engine" if device["id"] == "cpu" else device["name"] for device in devices]
    assert names == [*gpus, "Board", "engine", "Processor", "llvmpipe"]
    assert [device["type"] for device in devices[2:6]] == ["gpu", "accelerator", "cpu", "cpu"]
    assert [device["listed"] for device in devices] == [True] * 5 + [False] * 2

    assert shown(machine) == [*gpus, "Board", "engine"]
    assert shown(machine, "--skip-drivers", "libb.so") == [*gpus, "Board"]
    assert shown(machine, SUREFOOT_DEVICE="all") == names
    assert shown(machine, SUREFOOT_DEVICE="gpu") == gpus
    assert shown(machine, "--device", "SMALL", SUREFOOT_DEVICE="cpu") == ["Small GPU"]
    assert shown(machine, "--device", devices[5]["id"]) == ["Processor"]


def test_ids_tell_twins_apart_and_do_not_depend_on_neighbours(machine):
    machine.add_driver("twins", "devices 2")
    ids = [device["id"] for device in machine.devices()]
    assert len(set(ids)) == 3
    machine.add_driver("faster", "units 99")
    assert [device["id"] for device in machine.devices()][1:] == ids


def test_a_device_that_cannot_be_listed_is_not_self_tested(machine):
    struck = machine.root / "struck"
    machine.add_driver("processor", "type cpu", f"slow open seconds=0 once={struck}")
    assert shown(machine) == ["engine"]
    assert not struck.exists()
    assert machine.driver_devices() == ["processor"]
    assert struck.exists()


@pytest.mark.parametrize("choice", ["pocl", "portable computing"])
def test_pocl_is_used_when_chosen(machine, choice):
    machine.add_pocl()
    result = machine.run(machine.saxpy, flags=["--device", choice])
    assert (result.returncode, result.stderr) == (0, "")
    assert "platform: Surefoot (Portable Computing Language)\n" in result.stdout


def test_a_gpu_wins_although_pocl_comes_first(machine):
    gpu = machine.add_driver("gpu", register=False)
    result = machine.run(machine.saxpy, OCL_ICD_FILENAMES=f"libpocl.so.2:{gpu}")
    assert (machine.saxpy_device(result), result.stderr) == ("gpu", "")


def test_a_drivers_text_stays_text(machine):
    library = machine.add_driver("evil")
    with open(f"{library}.faults", "ab") as plan:
        plan.write(b'\nname a"b\x1b[2J\xff\xe2\x80\xae')
    assert machine.driver_devices() == ['a"b\x1b[2J\ufffd\u202e']
    assert 'a"b\\x1b[2J\\xff\\xe2\\x80\\xae\n' in machine.cli("devices").stdout
