// Each expected fact follows from the kernel's source by reasoning.

#include <fmt/core.h>

#include "compiler/facts/analyse.hpp"
#include "unit/compiler/support.hpp"

namespace surefoot::testing {
namespace {

ProgramFacts facts_of(const std::string& source, const std::string& options = "") {
  return compiler::facts::analyse(*program_of(source, options), {}).facts;
}

std::string letters_of(Variance bits) {
  std::string letters;
  for (unsigned bit = 0; bit < 4; ++bit) {
    if ((bits >> bit & 1) != 0) letters += "rdog"[bit];
  }
  return letters;
}

/// Of a kernel with this body, and the parameters that `names` lists.
ProgramFacts facts_of_body(const std::string& body, const std::string& before,
                           const std::string& options = "") {
  return facts_of(before +
                      "\nkernel void k(global float* a, global float* b, global int* m, "
                      "global int* n, int p, float q) { size_t i = get_global_id(0);" +
                      body + "}",
                  options);
}
constexpr std::string_view names = "abmn";

/// The written buffers, as "a(rd)<bm": a's variance is rounding and device, and b and m are inputs.
std::string writes(const std::string& body, const std::string& before = "",
                   const std::string& options = "") {
  const ProgramFacts facts = facts_of_body(body, before, options);
  if (facts.kernels.empty()) return facts.why_not_on_engine;
  std::string text;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const ParameterFacts& parameter = facts.kernels.back().parameters.at(index);
    if (!parameter.may_write) continue;
    text += fmt::format("{}{}({})<", text.empty() ? "" : " ", names[index],
                        letters_of(parameter.variance));
    for (std::size_t input = 0; input < names.size(); ++input) {
      if ((parameter.inputs >> input & 1) != 0) text += names[input];
    }
  }
  return text;
}

/// Only the names of the written buffers.
std::string written(const std::string& body, const std::string& before = "") {
  std::string found;
  const std::string all = writes(body, before);
  for (std::size_t at = all.find('('); at != std::string::npos; at = all.find('(', at + 1)) {
    found += all[at - 1];
  }
  return found;
}

constexpr const char* all_cautious = "a(rdog)<abmn b(rdog)<abmn m(rdog)<abmn n(rdog)<abmn";

TEST(Facts, FollowValuesAddressesAndBranches) {
  EXPECT_EQ(writes(""), "");
  EXPECT_EQ(writes("a[i] = b[i];"), "a()<b");
  EXPECT_EQ(writes("m[i] = p + i;"), "m()<");
  EXPECT_EQ(writes("a[m[i]] = b[n[i]];"), "a()<bmn");
  EXPECT_EQ(writes("if (m[i]) n[i] = 1; a[i] = 2;"), "a()< n()<m");
  EXPECT_EQ(writes("if (m[i]) return; a[i] = 2;"), "a()<m");
  EXPECT_EQ(writes("int k = 0; while (m[k]) ++k; n[i] = k; a[i] = 1;"), "a()< n()<m");
  EXPECT_EQ(writes("switch (m[i]) { case 1: n[i] = 1; break; case 2: a[i] = 1; } b[i] = 0;"),
            "a()<m b()< n()<m");
  EXPECT_EQ(writes("int t[9]; for (int k = 0; k < 9; ++k) t[k] = m[k]; n[i] = t[p];"), "n()<m");
  EXPECT_EQ(writes("a[i] = b[i] * 2; b[i] = 0;"), "a(r)<b b()<");
  EXPECT_EQ(writes("for (int k = 0; k < p; ++k) { b[i] = a[i]; a[i] = q * k; }"), "a(r)< b(r)<a");
  EXPECT_EQ(writes("int atomic_number = 6; *n = *m += atomic_number;"), "m()<m n()<m");
  EXPECT_EQ(writes("put(m, 0); put(n, 1);", "void put(global int* p, int f) { if (f) *p = 1; }"),
            "n()<");
}

std::string writes_in_3(const std::string& body, const std::string& before = "") {
  return writes("global atomic_int* c = (global atomic_int*)n;" + body, before, "-cl-std=CL3.0");
}

TEST(Facts, FollowGenericPointers) {
  const char* put = "void put(int* to, const int* from) { *to = *from; }";
  EXPECT_EQ(writes_in_3("put(m + i, n + i);", put), "m()<n");
  EXPECT_EQ(writes_in_3("int t; put(&t, m); n[i] = t;", put), "n()<m");
  EXPECT_EQ(writes_in_3("int t, *u = p ? (int*)m : &t; if (to_global(u)) *to_global(u) = 1;"),
            "m()<");
  EXPECT_EQ(writes_in_3("n[i] = get_fence(m);"), "n()<");
  EXPECT_EQ(writes_in_3("vstore2(0, i, (int*)m); fract(q, (float*)a);"), "a(r)< m()<");
  EXPECT_EQ(writes_in_3("int e = 0; atomic_compare_exchange_strong(c, m, e);"), "m(o)<mn n(o)<mn");
}

TEST(Facts, KnowWhichOfC11sAtomicsCommute) {
  EXPECT_EQ(writes_in_3("atomic_fetch_add(c, m[i]); atomic_fetch_sub(c, 2);"), "n()<mn");
  EXPECT_EQ(writes_in_3("if (m[i]) atomic_store_explicit(c, 1, memory_order_release);"), "n()<m");
  EXPECT_EQ(writes_in_3("atomic_store(c, i);"), "n(o)<");
  EXPECT_EQ(writes_in_3("m[atomic_fetch_add(c, 1)] = i;"), "m(o)<n n()<n");
  EXPECT_EQ(writes_in_3("atomic_fetch_max(c, p); m[i] = atomic_load(c);"), "m(o)<n n()<n");
  EXPECT_EQ(writes_in_3("while (atomic_flag_test_and_set((global atomic_flag*)n)) {} m[++*m] = i;"
                        "atomic_flag_clear((global atomic_flag*)n);"),
            "m(o)<m n(o)<n");
  const std::string sum = "global atomic_float* s = (global atomic_float*)a;";
  EXPECT_EQ(writes_in_3(sum + "atomic_fetch_add(s, b[i]);"), "a(r)<ab");
  EXPECT_EQ(writes_in_3(sum + "float old = atomic_load(s), x = b[i];"
                              "while (!atomic_compare_exchange_weak(s, &old, old + x)) {}"),
            "a(r)<ab");
  EXPECT_EQ(writes_in_3(sum + "float old = atomic_load(s);"
                              "while (!atomic_compare_exchange_weak(s, &old, 2 * old + q)) {}"),
            "a(do)<a");
}

TEST(Facts, CollectivesDependOnTheGroupsAndOnWhoTakesPart) {
  EXPECT_EQ(writes_in_3("m[get_global_linear_id()] = 1; n[get_local_linear_id()] = 1;"),
            "m()< n(g)<");
  EXPECT_EQ(writes_in_3("m[i] = work_group_scan_inclusive_add(n[i]);"), "m(g)<n");
  EXPECT_EQ(writes_in_3("a[i] = work_group_reduce_add(b[i]);"), "a(rg)<b");
  EXPECT_EQ(writes_in_3("a[i] = sub_group_shuffle(b[i], n[i]);"), "a(g)<bn");
  EXPECT_EQ(writes_in_3("m[i] = get_sub_group_local_id();"), "m(g)<");
  EXPECT_EQ(writes_in_3("if (n[i]) m[i] = sub_group_elect();"), "m(g)<n");
  const ProgramFacts facts =
      facts_of_body("atomic_load((global atomic_long*)n); *a = sub_group_reduce_max((half)q);",
                    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable", "-cl-std=CL3.0");
  EXPECT_EQ(facts.extensions,
            (std::vector<std::string>{"cl_khr_fp16", "cl_khr_int64_extended_atomics",
                                      "cl_khr_subgroups"}));
}

TEST(Facts, FindEveryKindOfWrite) {
  EXPECT_EQ(written("const global int* c = m; *(global int*)c += 1;"), "m");
  EXPECT_EQ(written("(p ? a : b)[i] = 1;"), "ab");
  EXPECT_EQ(written("global int* t[2] = {m, n}; t[p][i] = 1;"), "mn");
  EXPECT_EQ(written("global int* local t; t = n; barrier(CLK_LOCAL_MEM_FENCE); *t = 1;"), "n");
  EXPECT_EQ(written("*(global int*)(((ulong)m + 15) & ~15UL) = n[0];"), "m");
  EXPECT_EQ(written("m[(n - m) + i] = 1;"), "mn");
  EXPECT_EQ(written("vstore4(0, i, a); vstore_half(q, i, (global half*)n);"), "an");
  EXPECT_EQ(written("local float s[4]; event_t e = async_work_group_copy(s, a, 4, 0);"
                    "e = async_work_group_strided_copy(b, s, 4, 2, e); wait_group_events(1, &e);"),
            "b");
  EXPECT_EQ(written("sincos(q, a); frexp(q, m); prefetch(b, 4);"), "am");
  EXPECT_EQ(written("atomic_inc(m); __sync_fetch_and_add(n, 1);"), "mn");
  EXPECT_EQ(written("*(global S*)m = *(global S*)n;", "typedef struct { int v[40]; } S;"), "m");
  EXPECT_EQ(written("S s = {m, n}; f(s);",
                    "typedef struct { global int *in, *out; } S; void f(S s) { *s.out = *s.in; }"),
            "n");
  EXPECT_EQ(written("other(n);", "kernel void other(global int* x) { *x = 1; }"), "n");
  EXPECT_EQ(written("int unset; if (unset) *m = 1; else *n = 1;"), "mn");
  EXPECT_EQ(written("float unset; if (unset > 0) *m = 1; else *n = 1;"), "mn");
  EXPECT_EQ(written("struct { int2 v; } unset; if (unset.v.x) *m = 1; else *n = 1;"), "mn");
  EXPECT_EQ(written("int* generic_pointer = m; *generic_pointer = 1;"), "m");
}

TEST(Facts, TellWhatAKernelDoesWithPointersInMemory) {
  const auto habits = [](const std::string& body) {
    const KernelFacts kernel =
        facts_of(
            "typedef struct N { global struct N* next; constant int* c; float x; } N;"
            "kernel void k(global N* n, global float* y) {" +
            body + "}")
            .kernels.at(0);
    return std::string(kernel.follows_pointers ? "follows " : "") +
           (kernel.elsewhere.may_write ? "writes " : "") +
           (kernel.elsewhere.variance != 0 ? "varies " : "") +
           (kernel.stores_pointers ? "stores" : "");
  };
  EXPECT_EQ(habits("y[0] = n[1].x;"), "");
  EXPECT_EQ(habits("n[0].next = n + 1;"), "stores");
  EXPECT_EQ(habits("y[0] = n->next->x;"), "follows ");
  EXPECT_EQ(habits("y[0] = *n->c;"), "follows ");
  EXPECT_EQ(habits("*(global int*)((ulong)y + *(global uint*)n) = 1;").substr(0, 15),
            "follows writes ");
  EXPECT_EQ(habits("n->next->x = 1;"), "follows writes ");
  EXPECT_EQ(habits("n->next->x *= y[0];"), "follows writes varies ");
}

TEST(Facts, PointersOfUnknownOriginMayWriteAnyBuffer) {
  EXPECT_EQ(written("**(global int* global*)m = 1;"), "abmn");
  EXPECT_EQ(written("*(global int*)((global ulong*)m)[0] = 1;"), "abmn");
  EXPECT_EQ(written("*(global int*)(p ? (ulong)m : (ulong)p) = 1;"), "abmn");
  EXPECT_EQ(written("*(global int*)(((ulong)m & 3) + *(global ulong*)n) = 1;"), "abmn");
  EXPECT_EQ(written("uint2 h = as_uint2((ulong)m); *(global int*)upsample(h.y, h.x) = 1;"), "abmn");
  EXPECT_EQ(written("union { ulong u; global int* p; } t[2];"
                    "t[0].p = m; t[1].u = *(global ulong*)n + 4; *t[p].p = 1;"),
            "abmn");
  const KernelFacts kernel = facts_of(R"(typedef struct { global int* p; } S;
    kernel void k(S s, constant int* c, local int* l) { *s.p = 1; *l = 1; })",
                                      "-cl-std=CL2.0")
                                 .kernels.at(0);
  EXPECT_FALSE(kernel.parameters.at(0).may_write);
  EXPECT_TRUE(kernel.parameters.at(1).may_write);
  EXPECT_FALSE(kernel.parameters.at(2).may_write);
  EXPECT_TRUE(facts_of("kernel void k(constant int* c) { *(global int*)(ulong)c = 1; }")
                  .kernels.at(0)
                  .parameters.at(0)
                  .may_write);
}

TEST(Facts, UnknownCodeGetsTheCautiousAnswer) {
  EXPECT_EQ(writes("__asm__ volatile(\"trap;\");"), all_cautious);
  EXPECT_EQ(writes("f(m);", "void f(global int*);"), all_cautious);
  EXPECT_EQ(writes("*m = f(p); *n = 1;", "int f(int);"), "m(rdog)<abmn n()<");
  EXPECT_EQ(writes("*m = f(p);", "int f(int x) { return x ? f(x - 1) + 1 : 0; }"), all_cautious);
}

TEST(Facts, FollowTheAssemblyThatAStandInTranslates) {
  ProgramSource source = *program_of(R"(kernel void k(global float* in, global float* sum) {
    asm volatile("red.global.add.f32 [%0], %1;" : : "l"(sum), "f"(in[get_global_id(0)])); })");
  source.stand_in = {.warp_width = 32, .inline_ptx = true};
  const KernelFacts kernel = compiler::facts::analyse(source, {}).facts.kernels.at(0);
  EXPECT_FALSE(kernel.parameters.at(0).may_write);
  EXPECT_TRUE(kernel.parameters.at(1).may_write);
  EXPECT_EQ(kernel.parameters.at(1).variance, variance::rounding);
}

TEST(Facts, FloatsRoundOrDecide) {
  EXPECT_EQ(writes("a[i] = a[i] - b[i];"), "a(r)<ab");
  EXPECT_EQ(writes("a[i] = exp(b[i]) * m[i];"), "a(r)<bm");
  EXPECT_EQ(writes("a[i] = -fabs(b[i]);"), "a()<b");
  EXPECT_EQ(writes("float v = b[i] * 2; a[i] = v > 0 ? v : 0;"), "a(r)<b");
  EXPECT_EQ(writes("if (b[i] > 0) m[i] = 1; n[i] = 1;"), "m(d)<b n()<");
  EXPECT_EQ(writes("m[i] = b[i];"), "m(d)<b");
  EXPECT_EQ(writes("m[i] = convert_int(q * 3);"), "m(d)<");
  EXPECT_EQ(writes("m[i] = as_int(b[i]) >> 23;"), "m(d)<b");
  EXPECT_EQ(writes("a[i] = floor(b[i]);"), "a(rd)<b");
  // Devices differ in denormals and in the sign of zero.
  EXPECT_EQ(writes("a[i] = fmax(b[i], q);"), "a(r)<b");
  EXPECT_EQ(writes("float v = b[i]; a[i] = v < q ? v : q;"), "a(r)<b");
  EXPECT_EQ(writes("((global double*)a)[i] = b[i];"), "a(r)<b");
  EXPECT_EQ(writes("a[i] = native_sin(q);"), "a(rd)<");
  EXPECT_EQ(writes("a[i] = sin(q); b[i] = q + 1;", "", "-cl-fast-relaxed-math"), "a(rd)< b(r)<");
  // A value argument is the same in every run.
  EXPECT_EQ(writes("if (q != 0) a[i] = b[i];"), "a()<b");
}

TEST(Facts, AddressesAndGroupsVary) {
  EXPECT_EQ(writes("m[i] = (ulong)a;"), "m(do)<");
  EXPECT_EQ(writes("m[i] = a - b;"), "m(do)<");
  EXPECT_EQ(writes("global int* e = n; while (*e) ++e; m[e - n] = e - n;"), "m()<n");
  EXPECT_EQ(writes("m[i] = get_local_id(0); n[i] = get_global_size(0);"), "m(g)< n()<");
  EXPECT_EQ(writes("m[i] = 1; barrier(CLK_GLOBAL_MEM_FENCE); n[i] = m[i ^ 1];"), "m(g)< n(g)<m");
}

TEST(Facts, ReductionsHaveNoOrder) {
  EXPECT_EQ(writes("m[i] += 1; if (i % 4096 == 0) atomic_inc(n);"), "m()<m n()<n");
  for (const char* operation : {"add", "sub", "min", "max", "and", "or", "xor"}) {
    EXPECT_EQ(writes(fmt::format("atomic_{}(n, m[i]);", operation)), "n()<mn");
  }
  EXPECT_EQ(writes("atomic_add(n, 2); atomic_dec(n); atomic_max(m, p);"), "m()<m n()<n");
  EXPECT_EQ(writes("if (m[i]) atomic_xchg(n, 1);"), "n()<mn");
  EXPECT_EQ(writes("atom_add((global long*)n, (long)(a[i] * 0x1p32f));"), "n(d)<an");
  EXPECT_EQ(writes("local int h[64]; int l = get_local_id(0); h[l] = 0; barrier(1);"
                   "for (int k = 0; k < p; ++k) atomic_inc(h + m[i + k]); barrier(1);"
                   "atomic_add(n + l, h[l]);"),
            "n(g)<mn");
}

TEST(Facts, OtherAtomicsShowTheirOrder) {
  EXPECT_EQ(writes("m[atomic_inc(n)] = i; a[i] = 1;"), "a()< m(o)<n n()<n");
  EXPECT_EQ(writes("atomic_xchg(n, i);"), "n(o)<n");
  EXPECT_EQ(writes("atomic_xchg(n, 1); atomic_xchg(n, 2);"), "n(o)<n");
  EXPECT_EQ(writes("atomic_cmpxchg(n, 0, i);"), "n(o)<n");
  EXPECT_EQ(writes("atomic_add(n, 3); atomic_xor(n, i);"), "n(o)<n");
  EXPECT_EQ(writes("atomic_min(n, p); atomic_min((global uint*)n, i);"), "n(o)<n");
  EXPECT_EQ(writes("m[i] = *n; atomic_inc(n);"), "m(o)<n n()<n");
  EXPECT_EQ(writes("volatile global int* v = n; v[i] = min(v[i], v[m[i]]);"), "n(o)<mn");
  EXPECT_EQ(writes("if (i == 0) *n = 0; atomic_inc(n);"), "n(o)<n");
  EXPECT_EQ(writes("local int s; s = 0; barrier(1); atomic_inc(&s); m[i] = s;"), "m(og)<");
  EXPECT_EQ(writes("a[i] = 1; while (atomic_cmpxchg(n, 0, 1)) {} m[++*m] = i; atomic_xchg(n, 0);"),
            "a()< m(o)<m n(o)<n");
}

TEST(Facts, FloatSumsMadeOfAtomicLoopsOnlyRound) {
  const auto with = [](const std::string& loop, const char* call = "add(a + m[i], b[i]);") {
    return writes(call,
                  "float add(volatile global float* p, float x) {"
                  "volatile global uint* w = (volatile global uint*)p;"
                  "union { uint u; float f; } old, next, seen;" +
                      loop + "return old.f; }");
  };
  const std::string retrying =
      "seen.f = *p; do { old.f = seen.f; next.f = old.f + x;"
      "seen.u = atomic_cmpxchg(w, old.u, next.u); } while (seen.u != old.u);";
  const auto reloading = [](const std::string& update, const char* test = "!= old.u") {
    return fmt::format(
        "do {{ old.f = *p; next.f = {}; }} while (atomic_cmpxchg(w, old.u, next.u) {});", update,
        test);
  };
  const std::string sum = "a(r)<abm";
  EXPECT_EQ(with(retrying), sum);
  EXPECT_EQ(with(reloading("x + old.f")), sum);
  EXPECT_EQ(with(reloading("old.f - x")), sum);
  EXPECT_EQ(with(reloading("old.f + x * x")), sum);
  EXPECT_EQ(with(reloading("fmax(old.f, x)")), sum);
  EXPECT_EQ(with("old.f = *p; next.f = old.f + x; while (atomic_cmpxchg(w, old.u, next.u) != old.u)"
                 "{ old.f = *p; next.f = old.f + x; }"),
            sum);
  EXPECT_EQ(with("for (;;) { old.f = *p; next.f = old.f + x;"
                 "if (atomic_cmpxchg(w, old.u, next.u) == old.u) break; }"),
            sum);
  EXPECT_EQ(with("while ((x = atomic_xchg(p, atomic_xchg(p, 0.0f) + x)) != 0.0f) {}"), sum);
  EXPECT_EQ(with(retrying, "for (int k = 0; k < p; ++k) add(a + m[k], b[k]);"), sum);

  for (const std::string& unordered :
       {with(reloading("old.f * 2 + x")), with(reloading("x - old.f")),
        with(reloading("old.f + old.f * x")), with(reloading("old.f + x", "== old.u")),
        with(reloading("old.f + (x += 1)")), with(retrying, "b[i] = add(a, 1);"),
        with("while ((x = atomic_xchg(p, atomic_xchg(p, 1.0f) + x)) != 0.0f) {}")}) {
    EXPECT_TRUE(mentions(unordered.substr(0, unordered.find(')')), "o"));
  }
}

std::string element_of(const std::string& type, const std::string& body = "") {
  const ProgramFacts facts = facts_of(fmt::format(R"(
    typedef float4 quad; typedef struct {{ float x, y, z; }} Point;
    typedef struct {{ Point p[2]; float2 uv; }} Nested; typedef struct {{ float3 x, v; }} Body;
    typedef struct {{ int id; float x; }} Mixed; typedef struct {{ float4 x; float w; }} Gap;
    kernel void k(global {}* x, float q) {{ {} }})",
                                                  type, body));
  const auto [kind, size, width] = facts.kernels.at(0).parameters.at(0).element;
  return kind == ElementType::none ? "none" : fmt::format("{}{}x{}", "-iuf"[kind], 8 * size, width);
}

TEST(Facts, ElementTypesComeFromDeclarationsAndUses) {
  EXPECT_EQ(element_of("const unsigned short"), "u16x1");
  EXPECT_EQ(element_of("long2"), "i64x2");
  EXPECT_EQ(element_of("quad", "x[0].y = q;"), "f32x4");
  EXPECT_EQ(element_of("float3", "x[0] = q;"), "f32x3");
  EXPECT_EQ(element_of("Point", "Point p = x[0]; p.y *= q; x[1] = p;"), "f32x1");
  EXPECT_EQ(element_of("Nested", "x[0] = x[1];"), "f32x1");
  EXPECT_EQ(element_of("Body"), "f32x3");
  EXPECT_EQ(element_of("Mixed"), "none");
  EXPECT_EQ(element_of("Gap"), "none");
  EXPECT_EQ(element_of("uchar", "x[0] += 1;"), "u8x1");
  EXPECT_EQ(element_of("uchar", "*(global float*)(x + 8) *= q;"), "f32x1");
  EXPECT_EQ(element_of("char", "*(global double2*)x = q;"), "f64x2");
  EXPECT_EQ(element_of("void", "vstore4((float4)q, 1, (global float*)x); *(global float*)x = q;"),
            "f32x1");
  EXPECT_EQ(element_of("char", "*(global float*)x = q; x[9] = 1;"), "none");
  EXPECT_EQ(element_of("int", "*(global float*)x = q + 1;"), "none");
  EXPECT_EQ(element_of("float", "*(global float3*)x = q;"), "none");
  EXPECT_EQ(element_of("float",
                       "float old; do old = *x; while (atomic_cmpxchg((global int*)x,"
                       "as_int(old), as_int(old + q)) != as_int(old));"),
            "f32x1");
}

TEST(Facts, SayWhatIsPrinted) {
  const auto printed = [](const std::string& body) {
    const KernelFacts kernel =
        facts_of_body(body, "kernel void loud() { printf(\"!\"); }").kernels.at(1);
    return kernel.may_print ? letters_of(kernel.printed) : "silent";
  };
  EXPECT_EQ(printed("int printf_count = 1;"), "silent");
  EXPECT_EQ(printed("printf(\"%s %d\", \"m\", m[i]);"), "");
  EXPECT_EQ(printed("printf(\"%f\", a[i] * 2);"), "r");
  EXPECT_EQ(printed("if (atomic_inc(n) == 0) printf(\"%lu\", i);"), "o");
  EXPECT_EQ(printed("printf(\"%p\", a);"), "do");
}

TEST(Facts, FindProgramScopeVariablesThatChange) {
  const std::string readers = R"(global int table[2] = {1, 2}; global int count;
    kernel void look_up(global int* x) { *x = table[*x]; }
    kernel void report(global int* x) { *x = count; })";
  EXPECT_FALSE(facts_of(readers, "-cl-std=CL2.0").has_program_variables);
  const ProgramFacts facts = facts_of(readers + "kernel void step() { ++count; }", "-cl-std=CL2.0");
  EXPECT_TRUE(facts.has_program_variables);
  EXPECT_FALSE(facts.kernels.at(0).uses_program_variables);
  EXPECT_TRUE(facts.kernels.at(1).uses_program_variables);
  EXPECT_TRUE(facts.kernels.at(2).uses_program_variables);
}

TEST(Facts, ListTheExtensionsInUse) {
  using Names = std::vector<std::string>;
  const auto used = [](const char* body) {
    return facts_of_body(body, "double unused(double x) { return x * x; }").extensions;
  };
  EXPECT_EQ(used("a[i] = pow(b[i], q); printf(\"%f\", q); atomic_inc(n);"), Names{});
  EXPECT_EQ(used("a[i] = sqrt((double)q);"), Names{"cl_khr_fp64"});
  EXPECT_EQ(used("atom_inc((global long*)m); atom_max((global long*)n, 1);"),
            (Names{"cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"}));
}

TEST(Facts, SayWhyTheEngineCannotStandIn) {
  EXPECT_EQ(facts_of("kernel void k() {}").why_not_on_engine, "");
  const ProgramFacts broken = facts_of("kernel void k() { vendor_call(); }");
  EXPECT_TRUE(mentions(broken.why_not_on_engine, "vendor_call"));
  EXPECT_TRUE(broken.kernels.empty());
  const ProgramFacts undefined =
      facts_of("int f(int); kernel void k(global int* x) { *x = f(1); }");
  EXPECT_TRUE(mentions(undefined.why_not_on_engine, "never defined"));
  EXPECT_EQ(undefined.kernels.size(), 1);
}

TEST(Facts, ImagesAreMemoryAndTheirSamplersDecideTheVariance) {
  const auto written_by = [](const std::string& body) {
    const ProgramFacts facts = facts_of(R"(
      constant sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
      constant sampler_t linear = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
      constant sampler_t scaled = CLK_NORMALIZED_COORDS_TRUE | CLK_FILTER_NEAREST;
      kernel void k(read_only image2d_t a, write_only image2d_t b, global int* m, global int* n,
                    sampler_t given, float2 q) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));)" +
                                        body + "}");
    std::string text = facts.why_not_on_engine;
    for (std::size_t index = 0; index < names.size(); ++index) {
      const ParameterFacts& parameter = facts.kernels.at(0).parameters.at(index);
      if (!parameter.may_write) continue;
      text +=
          fmt::format("{}({}){}", names[index], letters_of(parameter.variance), parameter.inputs);
    }
    return text;
  };
  EXPECT_EQ(written_by("write_imageui(b, at, read_imageui(a, given, at));"), "b()1");
  EXPECT_EQ(written_by("write_imagef(b, at, read_imagef(a, at));"), "b(r)1");
  EXPECT_EQ(written_by("write_imagef(b, at, (float4)(q, q));"), "b(r)0");
  EXPECT_EQ(written_by("write_imagei(b, at, read_imagei(a, nearest, q));"), "b()1");
  EXPECT_EQ(written_by("write_imagei(b, at, read_imagei(a, nearest, q * q));"), "b(d)1");
  EXPECT_EQ(written_by("write_imagei(b, at, read_imagei(a, scaled, q));"), "b(d)1");
  EXPECT_EQ(written_by("write_imagef(b, at, read_imagef(a, linear, q));"), "b(rd)1");
  EXPECT_EQ(written_by("write_imagef(b, at, read_imagef(a, given, q));"), "b(rd)1");
  EXPECT_EQ(written_by("m[at.y * get_image_width(a) + get_image_height(b)] = 1;"), "m()0");
  EXPECT_EQ(written_by("m[read_imagei(a, at).x] = *n;"), "m()9");
}

TEST(Facts, AKernelTooLargeToInlineLeavesTheOthersPrecise) {
  std::string source = "int f0(int x) { return x + 1; }";
  for (int level = 1; level <= 40; ++level) {
    source += fmt::format("int f{0}(int x) {{ return f{1}(f{1}(x)); }}", level, level - 1);
  }
  const ProgramFacts facts = facts_of(source + R"(
    kernel void huge(global int* in, global int* out) { *out = f40(*in); }
    kernel void small(global int* in, global int* out) { *out = f3(*in); })");
  EXPECT_TRUE(facts.kernels.at(0).parameters.at(0).may_write);
  EXPECT_EQ(facts.kernels.at(0).parameters.at(1).variance, variance::any);
  EXPECT_FALSE(facts.kernels.at(1).parameters.at(0).may_write);
  EXPECT_EQ(facts.kernels.at(1).parameters.at(1).variance, 0);
}

}  // namespace
}  // namespace surefoot::testing
