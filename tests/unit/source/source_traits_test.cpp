#include "source/source_traits.hpp"

#include <gtest/gtest.h>

namespace surefoot {
namespace {

bool k_may_use_atomics(const std::string& text, const std::string& options = "") {
  return traits_of({.units = {{text, options}}}).order_dependent.has("k");
}

TEST(SourceTraits, AKernelIsNotBlamedForItsNeighbours) {
  const std::string others =
      "#define BUMP(p) atomic_inc(p)\n#define GLUE(a, b) a##b\n#define KERNEL kernel\n"
      "typedef struct { int x; } S;\nint bump(global int* p);\n"
      "#ifdef A\nint bump(global int* p) { return BUMP(p); }\n#endif\n"
      "KERNEL __attribute__((reqd_work_group_size(1, 1, 1))) void j(global int* p) { bump(p); }\n"
      "int plain(int x) { return x + '}'; }\n";
  EXPECT_FALSE(k_may_use_atomics(others + "KERNEL void k(global int* p) { *p = plain(1); }"));
  EXPECT_TRUE(k_may_use_atomics(others + "KERNEL void k(global int* p) { j(p); }"));
}

TEST(SourceTraits, NoDisguiseHidesACall) {
  const std::string k = "\nkernel void k(global int* p) { helper(p); }";
  for (const std::string helper : {
           "#define helper(p) atomic_inc(p)",
           "#define NAME helper\nvoid NAME(global int* p) { atomic_inc(p); }",
           "#define ID(x) x\nvoid ID(helper)(global int* p) { atomic_inc(p); }",
           "void (helper)(global int* p) { atomic_inc(p); }",
           "#define HEAD void helper(global int* p)\nHEAD { atomic_inc(p); }",
           "#define ALL void helper(global int* p) { atomic_inc(p); }\nALL void other() {}",
           "#define MAKE(n, f) void n(global int* p) { f(p); }\nMAKE(helper, atomic_inc);",
           "#define MAKE(n) void hel##n(global int* p) { atomic_inc(p); }\nMAKE(per)",
           "void\n#if A\nhelper\n#else\nother\n#endif\n(global int* p) { atomic_inc(p); }",
           "#if A\nvoid helper(int* p) {\n#else\nvoid other(int* p) {\n#endif\natomic_inc(p); }",
           "#define NEXT } void helper(global int* p) {\nvoid other() { NEXT atomic_inc(p); }",
           "void other() <% %> void helper(global int* p) <% atomic_inc(p); %>",
           "#define C(a, b) a##b\nvoid helper(global int* p) { C(ato, mic_inc)(p); }",
           "// An old Mac's line.\rvoid helper(global int* p) { atomic_inc(p); }",
           "void deep(global int* p) { atomic_inc(p); }\n#define helper(p) de##ep(p)",
           "void helper(global int* p) { \"}\"; /* } */ atom\\\nic_inc(p); }",
       }) {
    EXPECT_TRUE(k_may_use_atomics(helper + k)) << helper;
  }
  EXPECT_TRUE(k_may_use_atomics(k, "-D helper=atomic_inc"));
  EXPECT_TRUE(k_may_use_atomics("void N(global int* p) { atomic_inc(p); }" + k, "-DN=helper"));
  EXPECT_TRUE(traits_of({.units = {{k}, {"void helper(global int* p) { atomic_inc(p); }"}}})
                  .order_dependent.has("k"));
}

TEST(SourceTraits, GroupsAreSeenThroughPastedNamesAndLocalMemory) {
  const auto k_sees_groups = [](const std::string& body) {
    const std::string text =
        "#define ID(w) get_##w##_id(0)\nkernel void k(global int* p) {" + body + "}";
    return traits_of({.units = {{text}}}).sees_groups.has("k");
  };
  EXPECT_TRUE(k_sees_groups("*p = ID(group);"));
  EXPECT_TRUE(k_sees_groups("local int shared; *p = shared;"));
  EXPECT_FALSE(k_sees_groups("p[get_global_id(0)] = 1;"));
}

}  // namespace
}  // namespace surefoot
