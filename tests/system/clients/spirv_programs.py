"""Builds and runs SPIR-V, and checks the results against NumPy.

spirv_programs.py CASE...

The modules come from Clang 15 and its own translator, or from Khronos's assembler.
"""

import ctypes
import functools
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pyopencl as cl
from pyopencl import array

SOURCES = Path(__file__).parent / "spirv"
INVALID_VALUE, INVALID_PROGRAM, INVALID_SPEC_ID = -30, -44, -71

warnings.simplefilter("ignore")
loader = ctypes.CDLL("libOpenCL.so.1")
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
(device,) = context.devices
queue = cl.CommandQueue(context)
random = np.random.default_rng(24)


def piped(command, data):
    return subprocess.run(command.split(), input=data, stdout=subprocess.PIPE, check=True).stdout


@functools.cache
def compiled(source, flags="-O2", target="spir64"):
    text = (SOURCES / source).read_text() if source.endswith(".cl") else source
    clang = f"clang-15 -target {target} -cl-std=CL2.0 {flags} -emit-llvm -c -x cl - -o -"
    return piped("llvm-spirv-15 --spirv-ext=+all - -o -", piped(clang, text.encode()))


def assembled(declarations, body, version="1.4", capabilities=""):
    """A module whose kernel k takes `%out`, a pointer to words, which `%at0`... then point to."""
    modes, _, constants = declarations.rpartition("---")
    numbers = "".join(f"%n{n} = OpConstant %uint {n}\n" for n in range(8))
    places = "".join(f"%at{n} = OpPtrAccessChain %words %out %n{n}\n" for n in range(8))
    text = f"""
        OpCapability Addresses OpCapability Kernel OpCapability Int8 OpCapability Int64
        OpCapability Float64 OpCapability SubgroupDispatch {capabilities}
        %std = OpExtInstImport "OpenCL.std"
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        {modes}
        %void = OpTypeVoid %bool = OpTypeBool %uchar = OpTypeInt 8 0 %uint = OpTypeInt 32 0
        %double = OpTypeFloat 64 %words = OpTypePointer CrossWorkgroup %uint
        %signature = OpTypeFunction %void %words
        {numbers} {constants}
        %k = OpFunction %void None %signature %out = OpFunctionParameter %words %entry = OpLabel
        {places} {body}
        OpReturn OpFunctionEnd"""
    return piped(f"spirv-as --target-env spv{version} - -o -", text.encode())


def built(module):
    return cl.Program(context, module).build()


def on_device(values):
    return array.to_device(queue, values)


def words_from(program, count):
    out = array.zeros(queue, 8, np.uint32)
    program.k(queue, (1,), None, out.data)
    return out.get()[:count].tolist()


def refusal(action, *arguments):
    try:
        action(*arguments)
    except cl.Error as error:
        return error
    raise AssertionError("it was not refused")


def reloaded(program):
    return cl.Program(context, [device], program.binaries)


def check_basics(program):
    x = random.uniform(-3, 3, 1001).astype(np.float32)
    layout = {"names": ["tag", "scale", "offset"], "formats": ["i1", "4f4", "i8"]}
    settings = np.array((-3, (2, 0, 0, 5), 40), {**layout, "offsets": [0, 16, 32], "itemsize": 48})
    out = array.empty(queue, x.shape, x.dtype)
    # The last group is smaller.
    program.mixed(queue, x.shape, (64,), out.data, on_device(x).data, settings, np.int16(-7))
    np.testing.assert_allclose(out.get(), 7 * np.sin(x) + 30 + np.resize([3, 1, 4, 1], 1001), 1e-6)

    numbers = random.integers(-99, 99, (5, 48), np.int32)
    data, total = on_device(numbers), array.zeros(queue, 1, np.int32)
    program.reverse(queue, (240,), (48,), data.data, cl.LocalMemory(4 * 48), total.data)
    assert (data.get() == numbers[:, ::-1]).all() and total.get()[0] == numbers.sum()

    for expected in 100, 101:
        program.count(queue, (1,), None, total.data)
        assert total.get()[0] == expected


def basics():
    for flags in "-O2", "-O0 -g":
        module = compiled("basics.cl", flags)
        program = built(module)
        assert program.get_info(cl.program_info.SOURCE) == ""
        check_basics(program)
    check_basics(reloaded(program).build())


def printing():
    built(compiled("basics.cl")).greet(queue, (1,), None, np.int32(-4), np.float32(2.5)).wait()


def images():
    pixels = random.integers(0, 250, (6, 21, 4), np.uint8)
    expected = np.concatenate([pixels[:, 1:], pixels[:, -1:]], axis=1).astype(int)
    expected[::2, -1] = 0
    layout = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8)
    source, target = (cl.Image(context, cl.mem_flags.READ_WRITE, layout, (21, 6)) for _ in "st")
    edge = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)
    cl.enqueue_copy(queue, source, pixels, origin=(0, 0), region=(21, 6))
    built(compiled("images.cl")).shift(queue, (21, 6), None, source, edge, target)
    cl.enqueue_copy(queue, pixels, target, origin=(0, 0), region=(21, 6))
    assert (pixels == np.minimum(expected + 21, 255)).all()


def instructions():
    program = built(compiled("instructions.cl"))

    def run(kernel, items, group, shape, *inputs):
        out = array.zeros(queue, shape, inputs[0].dtype)
        arrays = [on_device(each) for each in inputs]
        kernel(queue, (items,), (group,), out.data, *(each.data for each in arrays))
        return out.get()

    a, b = random.integers(-(2**31), 2**31, (2, 100), np.int32)

    def dot(left, right):
        return (a.view(left).astype(int) * b.view(right)).reshape(-1, 4).sum(axis=1)

    saturated = np.minimum(dot("i1", "u1") + 2**31 - 1001, 2**31 - 1)
    expected = np.stack([dot("i1", "i1"), dot("u1", "u1"), saturated], axis=1)
    assert (run(program.dots, 100, 50, (100, 3), a, b) == expected).all()

    factors = random.choice([1, 1, 1, -1, 3, -5, 2**33 + 1], (3, 100))
    found = run(program.groups, 300, 100, (3, 100, 5), factors).transpose(2, 0, 1)
    signs = np.sign(factors).cumprod(axis=1)
    assert (found[0] == factors.cumprod(axis=1)).all()
    assert (found[1] == factors.prod(axis=1, keepdims=True)).all()
    assert (found[2] == signs * np.sign(factors)).all()
    assert (found[3] == (signs < 0)).all()
    assert (found[4] == factors[:, 7:8]).all()

    rows = random.integers(0, 2**31, (6, 16), np.int32)
    found = run(program.blocks, 48, 24, (6, 4, 8), rows).transpose(1, 0, 2)
    assert (found[0] == rows[:, 5:6]).all() and (found[1] == rows[:, 13:14]).all()
    assert (found[2] == rows[:, 3:11]).all() and (found[3] == rows[:, 5:13]).all()


def extended_arithmetic():
    left, right = 0xF000_0001, 0xF234_5678
    constants = f"""%pair = OpTypeStruct %uint %uint
        %left = OpConstant %uint {left} %right = OpConstant %uint {right}"""
    operations = "IAddCarry", "ISubBorrow", "UMulExtended", "SMulExtended"
    body = "".join(
        f"%{name} = Op{name} %pair %left %right\n"
        + "".join(
            f"%{name}{half} = OpCompositeExtract %uint %{name} {half}\n"
            f"OpStore %at{2 * index + half} %{name}{half}\n"
            for half in (0, 1)
        )
        for index, name in enumerate(operations)
    )
    signed = (left - 2**32) * (right - 2**32)
    results = left + right, left - right + 2**33, left * right, signed
    expected = [half for result in results for half in reversed(divmod(result, 2**32))]
    assert words_from(built(assembled(constants, body)), 8) == expected


def composites():
    types = """%two = OpTypeVector %uint 2 %four = OpTypeVector %uint 4
        %twos = OpTypeArray %two %n2 %record = OpTypeStruct %uchar %twos
        %empty = OpConstantNull %record"""
    body = """
        %zero = OpLoad %uint %at7 %five = OpIAdd %uint %zero %n5
        %pair = OpCompositeConstruct %two %five %n6
        %all = OpCompositeConstruct %four %n1 %pair %n2
        %a = OpCompositeExtract %uint %all 2 %b = OpCompositeExtract %uint %all 3
        %once = OpCompositeInsert %record %pair %empty 1 1
        %twice = OpCompositeInsert %record %n7 %once 1 1 0
        %c = OpCompositeExtract %uint %twice 1 1 0 %d = OpCompositeExtract %uint %twice 1 1 1
        %e = OpCompositeExtract %uint %once 1 1 0 %f = OpCompositeExtract %uint %twice 1 0 0"""
    stores = "".join(f" OpStore %at{at} %{name}" for at, name in enumerate("abcdef"))
    assert words_from(built(assembled(types, body + stores)), 6) == [6, 2, 7, 6, 5, 0]


def mixed_widths():
    types = """%ulong = OpTypeInt 64 0 %long3 = OpConstant %ulong 3 %byte2 = OpConstant %uchar 2
        %bits = OpConstant %ulong 0xF0000000F0000001"""
    body = """
        %zero = OpLoad %uint %at7 %minus = OpISub %uint %zero %n7
        %a = OpShiftLeftLogical %uint %minus %long3 %b = OpShiftRightLogical %uint %minus %byte2
        %c = OpShiftRightArithmetic %uint %minus %byte2 %d = OpBitCount %uint %bits"""
    stores = "".join(f" OpStore %at{at} %{name}" for at, name in enumerate("abcd"))
    expected = [2**32 - 56, (2**32 - 7) >> 2, 2**32 - 2, 9]
    assert words_from(built(assembled(types, body + stores)), 4) == expected


def pointer_measures():
    types = """%padded = OpTypeStruct %uchar %double %uint
        %records = OpTypePointer CrossWorkgroup %padded"""
    body = """
        %record = OpBitcast %records %out %size = OpSizeOf %uint %record
        %back = OpPtrDiff %uint %at2 %at7
        OpStore %at1 %size OpStore %at0 %back"""
    assert words_from(built(assembled(types, body)), 2) == [2**32 - 5, 24]


def names():
    declarations = """OpEntryPoint Kernel %k "other" OpName %helper "k"
        OpName %outer "llvm.fshl.i32" ---
        %unary = OpTypeFunction %uint %uint
        %helper = OpFunction %uint None %unary %x = OpFunctionParameter %uint %start = OpLabel
        %next = OpIAdd %uint %x %n3 OpReturnValue %next OpFunctionEnd
        %outer = OpFunction %uint None %unary %y = OpFunctionParameter %uint %first = OpLabel
        %same = OpFunctionCall %uint %helper %y OpReturnValue %same OpFunctionEnd"""
    body = "%old = OpLoad %uint %at0 %new = OpFunctionCall %uint %outer %old OpStore %at0 %new"
    program, out = built(assembled(declarations, body)), array.zeros(queue, 8, np.uint32)
    for kernel in program.k, program.other:
        kernel(queue, (1,), None, out.data)
    assert out.get()[0] == 6


def group_operands():
    """Vectors, booleans and wide indices, which OpenCL C's own functions do not take."""
    capabilities = """OpCapability Groups OpCapability GroupNonUniformShuffle
        OpCapability GroupNonUniformArithmetic OpCapability GroupNonUniformVote"""
    types = """%ulong = OpTypeInt 64 0 %long2 = OpConstant %ulong 2 %two = OpTypeVector %uint 2
        %ticket = OpConstant %uint 1"""
    body = """
        %i = OpAtomicIAdd %uint %at7 %n1 %n0 %ticket %pair = OpCompositeConstruct %two %n3 %i
        %sums = OpGroupIAdd %two %n3 Reduce %pair %a = OpCompositeExtract %uint %sums 1
        %most = OpGroupNonUniformUMax %two %n3 Reduce %pair %b = OpCompositeExtract %uint %most 1
        %whole = OpGroupIAdd %two %n2 Reduce %pair %c = OpCompositeExtract %uint %whole 0
        %d = OpGroupBroadcast %uint %n3 %i %long2
        %is2 = OpIEqual %bool %i %n2 %moved = OpGroupNonUniformShuffle %bool %n3 %is2 %n2
        %e = OpSelect %uint %moved %n5 %n6
        %sent = OpGroupBroadcast %bool %n3 %is2 %n2 %f = OpSelect %uint %sent %n5 %n6
        %same = OpGroupNonUniformAllEqual %bool %n3 %pair %g = OpSelect %uint %same %n5 %n6"""
    stores = "".join(f" OpStore %at{at} %{name}" for at, name in enumerate("abcdefg"))
    out = array.zeros(queue, 8, np.uint32)
    built(assembled(types, body + stores, capabilities=capabilities)).k(queue, (5,), (5,), out.data)
    assert out.get().tolist() == [10, 4, 15, 2, 5, 5, 6, 5]


def versions():
    assert device.il_version.split() == [f"SPIR-V_1.{minor}" for minor in range(5)]
    for minor in range(5):
        module = assembled("", f"OpStore %at0 %n{minor + 1}", f"1.{minor}")
        assert module[5] == minor and words_from(built(module), 1) == [minor + 1]


def queries():
    def answer(query, kind):
        values, size = (kind * 256)(), ctypes.c_size_t()
        handle, room = ctypes.c_void_p(device.int_ptr), ctypes.c_size_t(ctypes.sizeof(values))
        assert loader.clGetDeviceInfo(handle, query, room, values, ctypes.byref(size)) == 0
        return values[: size.value // ctypes.sizeof(kind)]

    assert answer(0x12B9, ctypes.c_char_p) == [b"OpenCL.std"]
    assert b"SPV_KHR_subgroup_rotate" in answer(0x12BA, ctypes.c_char_p)
    print("doubles" if 10 in answer(0x12BB, ctypes.c_uint32) else "no doubles")


def set_constant(program, number, value):
    handle, data = ctypes.c_void_p(program.int_ptr), value.tobytes()
    return loader.clSetProgramSpecializationConstant(
        handle, number, ctypes.c_size_t(len(data)), data
    )


def specialised():
    """Its kernel writes the constants 11, 12 and 13, the first two's sum, and 14 as 0 or 1."""
    declarations = """
        OpDecorate %byte SpecId 11 OpDecorate %word SpecId 12 OpDecorate %real SpecId 13
        OpDecorate %flag SpecId 14 ---
        %byte = OpSpecConstant %uchar 1 %word = OpSpecConstant %uint 2
        %real = OpSpecConstant %double 3 %flag = OpSpecConstantTrue %bool"""
    body = """
        %wide = OpUConvert %uint %byte %whole = OpConvertFToU %uint %real
        %sum = OpIAdd %uint %wide %word %bit = OpSelect %uint %flag %n1 %n0
        OpStore %at0 %wide OpStore %at1 %word OpStore %at2 %whole OpStore %at3 %sum
        OpStore %at4 %bit"""
    return cl.Program(context, assembled(declarations, body))


def constants():
    program = specialised()
    assert words_from(program.build(), 5) == [1, 2, 3, 3, 1]
    program = specialised()
    values = np.uint8(200), np.uint32(70000), np.float64(4000000001.5), np.uint8(0)
    assert [set_constant(program, 11 + at, value) for at, value in enumerate(values)] == [0] * 4
    assert set_constant(program, 15, np.uint8(0)) == INVALID_SPEC_ID
    assert set_constant(program, 12, np.uint8(0)) == INVALID_VALUE
    assert set_constant(built("kernel void k() {}"), 11, np.uint8(0)) == INVALID_PROGRAM
    expected = [200, 70000, 4000000001, 70200, 0]
    program.build()
    assert set_constant(program, 12, np.uint32(5)) == 0  # Too late for that build.
    assert words_from(program, 5) == words_from(reloaded(program).build(), 5) == expected


def computed_constants():
    declarations = """OpDecorate %word SpecId 1 ---
        %float = OpTypeFloat 32 %word = OpSpecConstant %uint 2 %scale = OpConstant %double 1.7
        %less = OpSpecConstantOp %uint ISub %n1 %word
        %signed = OpSpecConstantOp %float ConvertSToF %less
        %wide = OpSpecConstantOp %double FConvert %signed
        %product = OpSpecConstantOp %double FMul %wide %scale
        %flipped = OpSpecConstantOp %double FNegate %product
        %a = OpSpecConstantOp %uint ConvertFToU %flipped
        %b = OpSpecConstantOp %uint ConvertFToS %product"""
    program = cl.Program(context, assembled(declarations, "OpStore %at0 %a OpStore %at1 %b"))
    assert set_constant(program, 1, np.uint32(10)) == 0
    assert words_from(program.build(), 2) == [int(9 * 1.7), 2**32 - int(9 * 1.7)]


def linking():
    main = (
        "uint next(uint); uint twice(uint); kernel void k(global uint* x) { *x = twice(next(4)); }"
    )
    units = compiled(main), compiled("uint next(uint x) { return x + 1; }")
    objects = [
        cl.Program(context, unit).compile() for unit in (*units, "uint twice(uint x) {return 2*x;}")
    ]
    library = cl.link_program(context, objects[1:], "-create-library")
    program = cl.link_program(context, [reloaded(objects[0]), reloaded(library)])
    assert words_from(program, 1) == words_from(reloaded(program).build(), 1) == [10]
    assert "next is used but never defined" in str(refusal(built, units[0]))


def sub_group_count():
    kernel = built(assembled("OpExecutionMode %k SubgroupsPerWorkgroup 3 ---", "")).k
    assert kernel.get_sub_group_info(device, cl.kernel_sub_group_info.COMPILE_NUM_SUB_GROUPS) == 3
    out = array.zeros(queue, 8, np.uint32)
    kernel(queue, (96,), (48,), out.data).wait()
    assert refusal(kernel, queue, (96,), (32,), out.data).code == -54


def malformed():
    kept = on_device(np.arange(1000, dtype=np.uint32))
    module = compiled("basics.cl")
    assert refusal(cl.Program, context, module[:-1]).code == INVALID_VALUE
    for bad, reason in [
        (module[:-4], "ends inside a function"),
        (module + bytes(4), f"instruction at byte {len(module)} has a wrong length"),
        (module + b"\0\0\1\0" * 2**24, "passes the limit of 64 MiB"),
        (compiled("kernel void k() {}", target="spir"), "addressing model is not Physical64"),
        (module.replace(b"OpenCL.std", b"OpenGL.std"), "OpenGL.std"),
        (assembled("", "%sum = OpIAdd %uint %n1 %out OpStore %at0 %sum"), "is not valid"),
    ]:
        error = refusal(built, bad)
        assert error.code == -11 and reason in str(error), str(error)

    failures = 0
    for _ in range(int(os.environ.get("SPIRV_MUTATIONS", "60"))):
        words = np.frombuffer(module, np.uint32).copy()
        at = random.integers(3, len(words))
        words[at] = random.choice([words[at] + 1, words[at - 1], random.integers(100), 2**32 - 1])
        try:
            built(words.tobytes())
        except cl.Error as error:
            assert error.code == -11, error
            failures += 1
    assert failures > 10
    built(module).step_on(queue, kept.shape, None, kept.data)
    assert (kept.get() == 3 * np.arange(1000) + 1).all()


def steps():
    """Twelve launches of a program with a constant, and one read."""
    source = """__attribute__((overloadable)) uint __spirv_SpecConstant(int, uint);
        kernel void job(global uint* x) { x[get_global_id(0)] *= __spirv_SpecConstant(7, 2u); }"""
    program = cl.Program(context, compiled(source))
    assert set_constant(program, 7, np.uint32(3)) == 0
    job, state = program.build().job, on_device(np.arange(1, 1001, dtype=np.uint32))
    for _ in range(12):
        job(queue, state.shape, None, state.data)
    assert (state.get() == np.arange(1, 1001) * 3**12).all()


def doubles():
    assert words_from(specialised().build(), 3) == [1, 2, 3]


def save_binary():
    Path("saved").write_bytes(built(assembled("", "OpStore %at0 %n7")).binaries[0])


def without_spirv():
    assert device.il_version == ""
    assert refusal(cl.Program, context, assembled("", "")).code == -59
    program = cl.Program(context, [device], [Path("saved").read_bytes()]).build()
    assert words_from(program, 1) == [7]


for case in sys.argv[1:]:
    globals()[case]()
