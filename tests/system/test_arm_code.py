"""What can be checked of Arm without one: src/platform compiles, and the engine's code is NEON's."""

import re
import subprocess
from pathlib import Path

import pytest
from machine import BUILD

SOURCES = Path(__file__).parents[2] / "src"
BASELINE, HALVES, DOT_PRODUCTS = 1, 2, 3


@pytest.fixture
def assembly(tmp_path):
    def compile_kernel(kind, body, level=DOT_PRODUCTS, lanes=8):
        file = tmp_path / "k.cl"
        file.write_text(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
            f"kernel void k(global {kind}* a, global {kind}* b, global int* c, int n) {{\n"
            f"  int i = get_global_id(0); {body} }}"
        )
        command = [BUILD / "tests/arm_compiler", "dump", file, "k", "--after", "assembly"]
        command += ["--level", str(level), "--lanes", str(lanes), "--local", "64"]
        command += ["--options", "-cl-std=CL3.0"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        assert "vectorising failed" not in result.stderr
        return re.sub(r"[ \t]+", " ", result.stdout)

    return compile_kernel


def test_the_platform_layer_compiles(tmp_path):
    folders = [SOURCES / "platform" / name for name in (".", "posix", "linux", "arm64")]
    files = [SOURCES / "platform/cpu.hpp", *(f for each in folders for f in each.glob("*.cpp"))]
    unit = "".join(f'#include "{file}"\n' for file in files)
    command = ["clang++-19", "--target=aarch64-linux-gnu", "-std=c++20", "-Wall", "-Werror"]
    # With this, the inline functions' assembly is assembled too.
    command += ["-Xclang", "-femit-all-decls", f"-I{SOURCES}", "-c", "-xc++", "-"]
    subprocess.run([*command, "-o", tmp_path / "platform.o"], input=unit, text=True, check=True)


@pytest.mark.parametrize("level", [BASELINE, DOT_PRODUCTS])
@pytest.mark.parametrize(("kind", "shape"), [("float", "4s"), ("double", "2d")])
def test_arithmetic_is_fused_on_whole_registers(assembly, kind, shape, level):
    assert re.search(rf"fmla v\d+\.{shape}", assembly(kind, "a[i] += a[i] * b[i];", level))


@pytest.mark.parametrize("body", ["a[i] += a[i] * b[i];", "a[i] = fma(a[i], b[i], a[i]);"])
def test_halves_stay_halves_where_the_processor_allows(assembly, body):
    code = assembly("half", body, HALVES)
    assert re.search(r"fmla v\d+\.8h", code) and "fcvt" not in code
    assert not re.search(r"fmla v\d+\.8h", assembly("half", body, BASELINE))


@pytest.mark.parametrize(
    ("kind", "body", "instruction"),
    [
        ("uchar4", "c[i] += dot(a[i], b[i]);", "udot"),
        ("char4", "c[i] = dot_acc_sat(a[i], b[n], c[i]);", "sdot"),
        ("uint", "for (int j = 0; j < n; ++j) c[i] += dot_4x8packed_ss_int(a[i], b[j]);", "sdot"),
        (
            "uint",
            (
                "uint x = a[i], y = b[i], sum = n;"
                "for (int j = 0; j < 32; j += 8) sum += (x >> j & 255) * (y >> j & 255); c[i] = sum;"
            ),
            "udot",
        ),
    ],
)
def test_dot_products_are_one_instruction_where_there_is_one(assembly, kind, body, instruction):
    code = assembly(kind, body)
    assert f" {instruction} v" in code and not re.search(r" (mul|mla) v", code)
    assert f" {instruction} v" not in assembly(kind, body, HALVES)


def test_bytes_of_different_signs_are_no_dot_product(assembly):
    assert "dot v" not in assembly("uint", "c[i] = dot_4x8packed_us_int(a[i], b[i]);")


def test_atomics_are_one_instruction_where_there_is_one(assembly):
    assert " ldaddal " in assembly("int", "atomic_add(a + c[i], n);", HALVES)
    assert " ldaxr " in assembly("int", "atomic_add(a + c[i], n);", BASELINE)


@pytest.mark.parametrize(
    ("fence", "is_for_other_cores"),
    [
        ("mem_fence(CLK_LOCAL_MEM_FENCE)", False),
        ("mem_fence(CLK_GLOBAL_MEM_FENCE)", True),
        ("read_mem_fence(CLK_GLOBAL_MEM_FENCE)", True),
        ("write_mem_fence(CLK_GLOBAL_MEM_FENCE)", True),
        ("sub_group_barrier(CLK_LOCAL_MEM_FENCE)", False),
        ("atomic_work_item_fence(2, memory_order_release, memory_scope_work_group)", False),
        ("atomic_work_item_fence(2, memory_order_release, memory_scope_device)", True),
    ],
)
def test_only_fences_for_other_cores_are_instructions(assembly, fence, is_for_other_cores):
    assert (" dmb " in assembly("int", f"a[i] = n; {fence}; b[i] = n;")) == is_for_other_cores


def test_volatile_accesses_keep_their_order(assembly):
    copy = "a[i] = b[c[i]];"
    code = assembly("volatile float", copy, BASELINE, lanes=1)
    assert " ldar " in code and " stlr " in code
    assert " dmb ishld" in assembly("volatile float4", copy, BASELINE, lanes=1)
    assert not re.search(" (ldar|stlr|dmb) ", assembly("float", copy, BASELINE, lanes=1))


@pytest.mark.parametrize("kind", ["half", "float", "double", "int", "long"])
@pytest.mark.parametrize("operation", ["add", "max"])
def test_an_exclusive_store_that_fails_is_tried_again(assembly, kind, operation):
    code = assembly(f"atomic_{kind}", f"atomic_fetch_{operation}(a + c[i], n);", BASELINE, lanes=4)
    statuses = re.findall(r" stl?xrh? (\w+),", code)
    assert statuses
    assert "wzr" not in statuses


def test_masks_are_used_as_comparisons_give_them(assembly):
    code = assembly("float", "float x = a[i]; while (x < 9) x = x * x + 1; a[i] = x;")
    assert " fcmgt v" in code and not re.search(" (addv|umaxv|uminv|cmlt) ", code)
