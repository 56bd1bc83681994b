#include "cases.hpp"

namespace surefoot::testing {
namespace {

constexpr const char* none = "";
constexpr const char* atomics = "order of atomic operations";
constexpr const char* ill = "ill-conditioned";
constexpr const char* undefined = "uninitialised memory";
constexpr const char* race = "data race";

const Case all[] = {
    {"integers", none, "int", "out[i] = n[i] * 3 / (n[i + 1] + 1) + popcount(n[i]);"},
    {"signed-wrap", none, "int", "out[i] = n[i] * 1103515245 + 12345;"},
    {"bytes", none, "uchar", "out[i] = n[i];"},
    {"typedef", none, "float_quad", "out[i] = vload4(i, x) * 2.5f + 1;",
     "typedef float4 float_quad;"},
    {"triples", none, "float3", "out[i] = cross(vload3(i, x), vload3(i + 1, x));"},
    {"maths", none, "float",
     "float c, s = sincos(x[i], &c); out[i] = s * exp(c) + pow(x[i], 1.7f) / tgamma(1 + x[i]);"},
    {"doubles", none, "double", "out[i] = log1p((double)x[i]) * 3 + erf((double)x[i + 1]);"},
    {"long-sum", none, "float",
     "float s = 0; for (int k = 0; k < 1000; ++k) s += x[i + k] * x[k]; out[i] = s;"},
    {"special-values", none, "float",
     "out[i] = i % 3 == 0 ? x[i] * 3 + 1 : i % 3 == 1 ? log(-1 - x[i]) : 1 / (x[i] * 0);"},
    {"rectifier", none, "float", "float v = x[i] * 3 - x[i + 1]; out[i] = v > 0 ? v : 0;"},
    {"exact-branch", none, "int", "out[i] = x[i] > x[i + 1] ? 7 : (int)floor(x[i]);"},
    {"in-place", none, "float", "out[i] = out[i] < x[i] ? x[i] * 3 + 1 : 0;"},
    {"reduction", none, "float",
     "local float s[64]; int l = get_local_id(0); s[l] = x[i] * x[i];"
     "for (int h = 32; h > 0; h /= 2) { barrier(CLK_LOCAL_MEM_FENCE); if (l < h) s[l] += s[l + h]; "
     "}"
     "if (l == 0) out[get_group_id(0)] = s[0];"},
    {"histogram", none, "int",
     "local int bins[64]; int l = get_local_id(0); bins[l] = 0; barrier(CLK_LOCAL_MEM_FENCE);"
     "atomic_inc(bins + n[i] % 64); barrier(CLK_LOCAL_MEM_FENCE); atomic_add(out + l, bins[l]);"},
    {"async-copy", none, "float",
     "local float s[64]; event_t e = async_work_group_copy(s, x + 64 * get_group_id(0), 64, 0);"
     "wait_group_events(1, &e); out[i] = s[63 - get_local_id(0)] * 3 + 1;"},
    {"private-array", none, "int",
     "int a[8]; for (int k = 0; k < 8; ++k) a[k] = n[i + k]; out[i] = a[n[i] % 8];"},
    {"free-local-size", none, "int", "out[i] = n[i] + i;", "", "", false},
    {"untaken-native", none, "float", "out[i] = mode ? native_sin(x[i]) : sin(x[i]);"},
    {"fast-math-integers", none, "int", "out[i] = n[i] + 1;", "", "-cl-fast-relaxed-math"},
    {"flushing-plain", none, "float", "out[i] = x[i] * 3 + 1;", "", "-cl-denorms-are-zero"},
    {"vendor-elsewhere", none, "int", "out[i] = n[i] + 1;",
     "#ifndef _GUARD\n#define _GUARD\n#ifdef __NV_CL_C_VERSION\nint unused() { return 1; "
     "}\n#endif\n"
     "#if __OPENCL_C_VERSION__ < 110\n#error too old\n#endif\n#endif"},
    {"random-walk", none, "float2",
     "uint s = n[i] + i; float2 p = 0; for (int k = 0; k < 300 && dot(p, p) < 25; ++k) {"
     "s = s * 1664525 + 1013904223; float a = s * 1.4629e-9f; p += (float2)(cos(a), sin(a)) * "
     "-log(x[i + k] + 1e-3f); }"
     "out[i] = p;"},
    {"photons", none, "float",
     "uint s = n[i] + i; for (int photon = 0; photon < 20; ++photon) { float z = 0, u = 1, w = 1;"
     "while (z >= 0 && w > 0.01f) { z -= u * native_log(draw(&s)); add(out + clamp((int)(z * 4), "
     "0, 63), w * 0.1f);"
     "w *= 0.9f; u = 2 * draw(&s) - 1; } }",
     "float draw(uint* s) { *s = *s * 1664525 + 1013904223; return (*s >> 8) * 0x1p-24f + "
     "0x1p-25f; }\n"
     "void add(volatile global float* sum, float v) { while ((v = atomic_xchg(sum, "
     "atomic_xchg(sum, 0.0f) + v)) != 0); }"},
    {"mixed-struct", none, "Body",
     "Body b = {n[i], x[i]}; if (exp(b.mass) > 2) b.mass = sqrt(b.mass); else b.kind = -b.kind; "
     "out[i] = b;",
     "typedef struct { int kind; float mass; } Body;"},
    {"fast-sum", none, "float",
     "float s = 0; for (int k = 1; k < 200; ++k) s += sin(x[i] * k) / k + exp(-x[i + k]); out[i] = "
     "s;",
     "", "-cl-fast-relaxed-math"},
    {"fixed-point", none, "int", "atomic_add(out + n[i], (int)(sin(x[i]) * 0x1p24f));"},
    {"regrouped", none, "int", "out[get_group_id(0) * get_local_size(0) + get_local_id(0)] = n[i];",
     "", "", false},

    {"compaction", atomics, "int", "if (n[i] & 1) out[1 + atomic_inc(out)] = i;"},
    {"exchange", atomics, "int", "atomic_xchg(out + i % 4, i);"},
    {"mixed-atomics", atomics, "int", "if (i & 1) atomic_add(out, 3); else atomic_xor(out, i);"},
    {"atomic-float-sum", none, "float",
     "int seen; do seen = *(volatile global int*)out; while (atomic_cmpxchg((global int*)out, seen,"
     "as_int(as_float(seen) + x[i])) != seen);"},
    {"structs", none, "Body", "Body b; b.tag = 1; b.mass = exp(x[i]); out[i] = b;",
     "typedef struct { char tag; float mass; } Body;"},
    {"void", none, "void", "((global float*)out)[i] = exp(x[i]);"},
    {"cast-bytes", none, "char", "((global float*)out)[i] = exp(x[i]);"},
    {"float-bits", none, "uint", "out[i] = as_uint(exp(x[i]));"},
    {"halves", none, "ushort", "vstore_half(exp(x[i]), i, (global half*)out);"},
    {"nans-in-shorts", none, "short", "vstore_half(n[i] % 8 ? x[i] : NAN, i, (global half*)out);"},
    {"loud-shorts", none, "short", "out[i] = n[i] % 8 ? n[i] : 32767;"},
    {"half-buffer", none, "half", "vstore_half(x[i] - 3, i, out);"},
    {"whole-floats", none, "uchar", "out[i] = convert_uchar_sat(n[i] % 4 * 1.0f + 9);"},
    {"white", none, "uchar", "out[i] = convert_uchar_sat_rte(254.5f + x[i] / 1000);"},
    {"double-step", none, "double", "out[i] = smoothstep(0.1, 0.9, (double)x[i]);"},
    {"cast-triples", none, "float", "((global float3*)out)[i] = vload3(i, x);"},
    {"native", ill, "float", "out[i] = native_sin(x[i] * 1e6f);"},
    {"half-function", none, "float", "out[i] = half_exp(x[i] * 10);"},
    {"fast-math", ill, "float", "out[i] = sin(x[i] * 1e6f);", "", "-cl-fast-relaxed-math"},
    {"escape-time", none, "int",
     "float a = 0, b = 0; int k = 0; for (; k < 500 && a * a + b * b < 4; ++k) {"
     "float t = a * a - b * b + x[i] - 1; b = 2 * a * b + x[i + 1]; a = t; } out[i] = k;"},
    {"rounded-address", ill, "float", "out[i] = x[(int)(exp(x[i]) * 1e7f) % 4096];"},
    {"rounded-branch", ill, "float", "if (exp(log(x[i])) > x[i]) out[i] = 1;"},
    {"rounded-constant", none, "int", "out[i] = (mode + 49) / 7.0f;"},
    {"fraction", ill, "float", "float v = sin(x[i]) * 43758.5453f; out[i] = v - floor(v);"},
    {"chaos", ill, "float",
     "float v = x[i]; for (int k = 0; k < 200; ++k) v = 3.9f * v - 3.9f * v * v; out[i] = v;"},
    {"cancellation", ill, "float", "out[i] = exp(x[i] * 1e-5f) - cos(x[i] * 1e-3f);"},
    {"contraction", ill, "float", "float p = x[i] * x[i + 1]; out[i] = x[i] * x[i + 1] - p;"},
    {"near-pole", ill, "double", "double v = x[i] + 0.1; out[i] = 1 / (exp(log(v)) - v + 1e-20);"},
    {"large-angle", ill, "float", "out[i] = sin(exp(x[i]) * 1e6f);"},
    {"denormals", ill, "float", "out[i] = x[i] * 1e-39f * (1e38f + n[i]);", "",
     "-cl-denorms-are-zero"},
    {"chosen-local-size", "local size", "int", "out[i] = get_local_id(0);", "", "", false},
    {"vendor-macro", none, "int", "out[i] = WARP;",
     "#if defined __NV_CL_C_VERSION || defined POCL_DEVICE_ADDRESS_BITS\n#define WARP 32\n#else\n"
     "#define WARP 1\n#endif"},
    {"vendor-version", none, "int", "out[i] = WARP;",
     "#ifdef __NV_CL_C_VERSION\n#if __NV_CL_C_VERSION < 110\n#error old\n#endif\n#define WARP 32\n"
     "#else\n#define WARP 1\n#endif"},
    {"version-value", none, "int", "out[i] = __OPENCL_VERSION__ + __clang_major__;"},
    {"time-of-build", "__TIME__", "int", "out[i] = __TIME__[7];"},
    {"address", "an address", "ulong", "out[i] = (ulong)(x + i);"},
    {"unset-local", none, "int",
     "local int s[128]; int l = get_local_id(0); s[l] = l; barrier(CLK_LOCAL_MEM_FENCE);"
     "out[i] = s[n[i] % 128];"},
    {"unset-private", none, "int", "int v[2]; v[n[i] & 1] = 1; out[i] = v[n[i + 1] & 1] + 7;"},
    {"over-read", none, "int", "out[i] = n[i + 3 * 4096 + 8];"},
    {"zero-divisor", none, "int", "out[i] = 1000 / (n[i] & 3);"},
    {"huge-conversion", none, "uchar", "out[i] = convert_uchar(x[i] < 0.5f ? 1e10f : 3);"},
    {"log-of-zero", ill, "int", "out[i] = ilogb(x[i] < 0.5f ? 0 : x[i]);"},
    {"wide-mul24", undefined, "int", "out[i] = mul24(n[i] << 20, 3);"},
    {"equal-stores", race, "int",
     "local int any; any = 0; barrier(CLK_LOCAL_MEM_FENCE); if (n[i] > 990) any = 1;"
     "barrier(CLK_LOCAL_MEM_FENCE); out[i] = n[i] + any + 1;"},
    {"distant-update", race, "int", "out[i % 256] += 1;"},
    {"sign-of-zero", undefined, "float",
     "out[i] = copysign(1, fmin(x[i] < 2 ? 0.0f : 1, x[i] < 3 ? -0.0f : 1));"},
    {"fast-zero", undefined, "int", "out[i] = 5 + signbit(x[i] * mode + 0);", "",
     "-cl-fast-relaxed-math"},
    {"fast-nan", undefined, "int", "out[i] = isnan(sqrt(x[i] - 2));", "", "-cl-fast-relaxed-math"},
    {"sign-of-nan", undefined, "int", "out[i] = 5 + signbit(acos(x[i] + 2));"},
    {"fast-doubles", none, "double", "out[i] = exp((double)x[i]) + rsqrt(x[i] + 1.0) / (n[i] + 1);",
     "", "-cl-fast-relaxed-math"},
    {"quotient-bits", "cannot be analysed", "int",
     "int q; remquo(x[i] * 1e5f + 9, 7, &q); out[i] = q | 1;"},
    {"lost-update", race, "int", "out[n[i] % 8] += 1;"},
    {"last-writer", race, "int", "out[0] = i;"},
    {"shift-in-place", race, "int", "out[i] = out[i + 1] + n[i];"},
    {"missing-barrier", race, "int",
     "local int s[64]; int l = get_local_id(0); s[l] = n[i]; out[i] = s[63 - l];"},
    {"lock-step", race, "int",
     "volatile local int s[64]; int l = get_local_id(0); s[l] = 1; barrier(CLK_LOCAL_MEM_FENCE);"
     "if (l < 32) for (int h = 32; h > 0; h /= 2) s[l] += s[l + h]; if (l == 0) out[i / 64] = "
     "s[0];"},
};

}  // namespace

std::span<const Case> cases() {
  return all;
}

}  // namespace surefoot::testing
