"""`surefoot doctor` names causes outside the driver, and its fixes work when they are followed."""

import grp
import json
import os
from pathlib import Path

import pytest
from machine import IS_ARM
from test_doctor import advised, examine


def follow(machine, command):
    result = machine.execute("/bin/sh", "-c", command)
    assert result.returncode == 0, result.stderr


def devices_without_surefoot(machine, **env):
    listing = machine.execute("clinfo", "--list", "--raw", **env).stdout
    return [line.split(": ", 1)[1] for line in listing.splitlines()][1::2]


def problems(machine, **env):
    result = machine.without_privileges(machine.surefoot, "doctor", "--json", **env)
    return json.loads(result.stdout).get("problems", [])


def add_pci_device(machine, address, vendor, kernel_driver=None, kind="0x030200"):
    folder = f"/sys/bus/pci/devices/{address}"
    for name, value in (("class", kind), ("vendor", vendor), ("device", "0x2335")):
        file = machine.write_system_file(f"{folder}/{name}", value)
    if kernel_driver:
        file.with_name("driver").symlink_to(f"../../drivers/{kernel_driver}")


def test_a_missing_dependency_is_named(machine):
    machine.add_driver_that_needs("card", "libhelper.so.3")
    driver = examine(machine)[1]["card"]
    assert (driver["status"], driver["step"]) == ("unloadable", "loading")
    assert advised(driver, "apt-file") == "apt-file search libhelper.so.3"


FOREIGN = (b"\x3e", "x86-64") if IS_ARM else (b"\xb7", "64-bit Arm")


@pytest.mark.parametrize(("offset", "value", "name"), [(4, b"\x01", "32-bit"), (18, *FOREIGN)])
def test_the_wrong_architecture_is_named(machine, offset, value, name):
    header = bytearray((machine.build / "lib/libsurefoot-test-driver.so").read_bytes()[:4096])
    header[offset : offset + 1] = value
    (machine.root / "libforeign.so").write_bytes(header)
    machine.register("card", machine.root / "libforeign.so")
    driver = examine(machine)[1]["card"]
    assert (driver["status"], name in driver["detail"]) == ("unloadable", True)
    assert f"{'64-bit Arm' if IS_ARM else 'x86-64'} build" in driver["advice"]


@pytest.mark.parametrize("path", ["/dev/dri/renderD129", "/dev/kfd", "/dev/nvidia1"])
def test_a_device_file_that_will_not_open_is_named_with_its_group(machine, path):
    machine.write_system_file("/dev/nvidiactl")
    node = machine.write_system_file(path)
    machine.add_driver("nvidia" if "nvidia" in path else "card", f"needs {node}")
    assert problems(machine) == []

    node.chmod(0o060)  # Its owner is shut out, as is any user outside the group.
    result = machine.without_privileges(machine.surefoot, "doctor", "--json")
    report = json.loads(result.stdout)
    (problem,), (driver,) = report["problems"], report["drivers"]
    assert (result.returncode, driver["status"]) == (0, "empty")
    assert path in problem["detail"] and path in driver["advice"]
    group = grp.getgrgid(os.getegid()).gr_name
    assert advised(problem, "sudo") == f'sudo usermod -aG {group} "$USER"'


def test_a_gpu_on_the_bus_that_nothing_serves(machine):
    add_pci_device(machine, "0000:00:02.0", "0x1a03", "ast")  # A server's console.
    add_pci_device(machine, "0000:00:03.0", "0x8086", kind="0x020000")  # A network card.
    assert problems(machine) == []

    add_pci_device(machine, "0000:01:00.0", "0x1002")
    add_pci_device(machine, "0000:02:00.0", "0x10de", "nvidia")
    add_pci_device(machine, "0000:03:00.0", "0x10de", "nvidia")
    amd, nvidia = problems(machine)
    assert "0000:01:00.0" in amd["detail"] and "modprobe amdgpu" in amd["advice"]
    assert all(f"0000:0{bus}:00.0" in nvidia["detail"] for bus in (2, 3))
    assert "nvidia-opencl-icd" in nvidia["advice"]
    assert amd["detail"] in machine.cli("doctor").stdout
    assert "unset CUDA_VISIBLE_DEVICES" in problems(machine, CUDA_VISIBLE_DEVICES="")[1]["advice"]

    machine.add_driver("card", f"vendor-id {0x10DE}")
    assert problems(machine) == [amd]


def add_platform_device(machine, name, compatible, kernel_driver=None):
    file = machine.write_system_file(f"/sys/bus/platform/devices/{name}/of_node/compatible")
    file.write_text("".join(f"{word}\0" for word in compatible.split()))
    if kernel_driver:
        file.parent.with_name("driver").symlink_to(f"../../drivers/{kernel_driver}")


@pytest.mark.parametrize(
    ("compatible", "kernel_driver", "advice"),
    [
        ("rockchip,rk3588-mali arm,mali-valhall-csf", None, "modprobe panthor"),
        ("rockchip,rk3399-mali arm,mali-t860", None, "modprobe panfrost"),
        ("amlogic,meson-g12a-mali arm,mali-bifrost", "panfrost", "RUSTICL_ENABLE=panfrost"),
        ("arm,mali-bifrost", "mali", "libmali"),
        ("qcom,adreno-690.0 qcom,adreno", "adreno", "RUSTICL_ENABLE=freedreno"),
        ("apple,agx-t8103 apple,agx-g13g", "asahi", "RUSTICL_ENABLE=asahi"),
        ("brcm,2712-v3d", "v3d", "RUSTICL_ENABLE=v3d"),
        ("nvidia,ga10b", "gk20a", "PoCL"),
    ],
)
def test_the_gpu_of_a_chip_that_nothing_serves(machine, compatible, kernel_driver, advice):
    add_platform_device(machine, "1.display", "arm,mali-dp650")
    add_platform_device(machine, "2.iommu", "qcom,adreno-smmu")
    add_platform_device(machine, "3.gpu", "arm,mali-450", "lima")  # It has no compute kernels.
    add_platform_device(machine, "fb000000.gpu", compatible, kernel_driver)
    (problem,) = problems(machine, RUSTICL_ENABLE=None)
    assert f"fb000000.gpu ({compatible.split()[0]})" in problem["detail"]
    assert advice in problem["advice"]


def test_the_gpu_of_a_chip_is_served_only_by_its_own_driver(machine):
    add_platform_device(machine, "fb000000.gpu", "arm,mali-bifrost", "panfrost")
    machine.add_driver("card")
    assert "newer" in problems(machine, RUSTICL_ENABLE="panfrost")[0]["advice"]
    machine.add_driver("Mali-G52")
    assert problems(machine) == []


@pytest.mark.parametrize("value", ["", "-1"])
def test_a_variable_that_hides_the_gpu_is_named_though_the_bus_shows_none(machine, value):
    machine.add_driver("nvidia-opencl", "no-devices")
    machine.add_driver("other", "no-devices")
    drivers = examine(machine, CUDA_VISIBLE_DEVICES=value)[1]
    assert advised(drivers["nvidia-opencl"], "unset") == "unset CUDA_VISIBLE_DEVICES"
    assert "CUDA" not in drivers["other"]["advice"]
    text = machine.cli("doctor", CUDA_VISIBLE_DEVICES=value).stdout
    assert f"CUDA_VISIBLE_DEVICES is '{value}'" in text
    assert "CUDA" not in machine.cli("doctor", CUDA_VISIBLE_DEVICES=None).stdout


def test_a_driver_that_nothing_registers(machine):
    library = machine.add_driver("card", register=False)
    for file in (library, Path(f"{library}.faults")):
        file.rename(str(file).replace("libcard.so", "libnvidia-opencl.so.1"))
    env = {"OCL_ICD_VENDORS": None, "OPENCL_VENDOR_PATH": machine.vendors}
    env |= {"LD_LIBRARY_PATH": library.parent, "SUREFOOT_SKIP_DRIVERS": "/usr/,/opt/"}
    result = machine.cli("doctor", "--json", **env)
    (driver,) = [d for d in json.loads(result.stdout)["drivers"] if d["status"] == "ok"]
    assert driver["source"] == "unregistered"
    assert devices_without_surefoot(machine, **env) == []
    follow(machine, advised(driver, "printf"))
    assert devices_without_surefoot(machine, **env) == ["card"]


@pytest.mark.parametrize("form", ["{}\n", "{}", "{}\r\n", "\ufeff{}\n", " {}\n", "# ours\n{}\n"])
def test_the_loader_is_said_to_miss_just_the_files_that_it_misses(machine, form):
    library = machine.add_driver("card")
    (machine.vendors / "card.icd").write_bytes(form.format(library).encode())
    status, drivers = examine(machine)
    is_missed = devices_without_surefoot(machine) == []
    assert (status, "misses it" in drivers["card"]["advice"]) == (0, is_missed)
    if is_missed:
        follow(machine, advised(drivers["card"], "printf"))
        assert devices_without_surefoot(machine) == ["card"]


def test_a_conda_loader_misses_drivers_outside_its_prefix(machine):
    prefix = machine.root / "env"
    (prefix / "lib").mkdir(parents=True)
    (prefix / "lib/libOpenCL.so.1").write_text(f"\0OCL_ICD_VENDORS\0{prefix}/etc/OpenCL/vendors\0")
    machine.add_driver("card")
    env = {"OCL_ICD_VENDORS": None, "OPENCL_VENDOR_PATH": machine.vendors, "CONDA_PREFIX": prefix}
    env["SUREFOOT_SKIP_DRIVERS"] = "/usr/,/opt/"
    driver = examine(machine, **env)[1]["card"]
    assert f"{prefix}/lib/libOpenCL.so.1 misses it: it reads only {prefix}/etc" in driver["advice"]
    follow(machine, advised(driver, "mkdir"))
    assert "misses it" not in machine.cli("doctor", **env).stdout


def test_a_second_registration_can_be_removed_as_advised(machine):
    machine.register("twin", machine.add_driver("card"))
    assert devices_without_surefoot(machine) == ["card", "card"]
    follow(machine, advised(examine(machine)[1]["twin"], "mv"))
    assert devices_without_surefoot(machine) == ["card"]


def test_the_culprit_can_be_removed_as_advised(machine):
    machine.add_driver("card")
    machine.add_driver("it's bad", "crash load")
    machine.register("loader", "libOpenCL.so.1")
    drivers = examine(machine)[1]
    assert "Only a vendor's driver" in drivers["loader"]["advice"]
    follow(machine, advised(drivers["loader"], "mv"))
    assert devices_without_surefoot(machine) == []
    follow(machine, advised(drivers["it's bad"], "mv"))
    assert devices_without_surefoot(machine) == ["card"]
