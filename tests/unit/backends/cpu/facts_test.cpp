#include <gtest/gtest.h>

#include <fstream>
#include <random>

#include "fixtures/results.hpp"
#include "fixtures/scratch.hpp"
#include "hal/program_facts.hpp"
#include "support/log.hpp"
#include "unit/backends/cpu/rig.hpp"

namespace surefoot::testing {
namespace {

std::shared_ptr<const ProgramFacts> analysed(const ProgramSource& source,
                                             const std::string& cache = "") {
  Settings settings;
  settings.threads = 1;
  settings.cache_dir = cache;
  return must(run(*engine::make_engine(settings), Analyse{std::make_shared<ProgramSource>(source)}))
      .facts;
}

/// Kernels that pass pointers to their buffers through random disguises, and then use them.
class PointerKernels {
 public:
  static constexpr unsigned buffers = 8;

  explicit PointerKernels(std::uint32_t seed) : random_(seed) {}

  std::string source() {
    std::string text = R"(
      typedef global uint* P;
      typedef struct { uint pad[4]; P p; } Box;
      P pass(P p) { return p; }
      P unbox(Box box, uint at) { box.pad[at & 3] = 1; return box.p; }
      void put(P* to, P p) { *to = p; }
      kernel void k(P b0, P b1, P b2, P b3, P b4, P b5, P b6, P b7, uint s) {
        local uint tile[4]; local ulong slot; uint sum = 1;
        for (int i = 0; i < 4; ++i) tile[i] = 7;)";
    for (int statement = 0; statement < 3; ++statement) {
      text += fmt::format("{{ P p = b{};", pick(buffers));
      for (unsigned left = pick(4); left != 0; --left) text += "{" + disguise() + "}";
      text += one_of(uses) + "}\n";
    }
    return text + "b7[15] = sum; }";
  }

 private:
  static constexpr const char* uses[] = {
      "p[1] = sum;",
      "*(global uchar*)p = 1;",
      "vstore2((uint2)sum, 1, p);",
      "vstore_half(1.0f, 0, (global half*)p);",
      "atomic_inc(p);",
      "atomic_cmpxchg(p, 0, 1);",
      "modf(2.5f, (global float*)p);",
      "Box b = {{1, 2, 3, s}}; *(global Box*)p = b;",
      "event_t e = async_work_group_copy(p, tile, 4, 0); wait_group_events(1, &e);",
      "for (uint i = 0; i < 4; ++i) if (s >> i & 1) p[i] += 1;",
      "sum += p[2];"};

  std::string disguise() {
    static constexpr const char* ways[] = {
        "p = pass(p);",
        "p = s >> {bit} & 1 ? p : b{other};",
        "P t[2] = {{p, b{other}}}; p = t[s >> {bit} & 1];",
        "for (uint i = 0; i < (s >> {bit} & 1); ++i) put(&p, b{other});",
        "Box box; box.p = p; p = unbox(box, s);",
        "p = (P)(((ulong)p + 3) & ~3UL);",
        "p = (P)((ulong)p ^ s ^ s);",
        "uint2 h = as_uint2((ulong)p); p = (P)upsample(h.y, h.x);",
        ("union {{ P p; uchar c[8]; }} x, y; x.p = p;"
         "for (uint i = 0; i < 8; ++i) y.c[i] = x.c[i]; p = y.p;"),
        "slot = (ulong)p; barrier(CLK_LOCAL_MEM_FENCE); p = (P)slot;",
        "*(P global*)(b7 + 12) = p; barrier(CLK_GLOBAL_MEM_FENCE); p = *(P global*)(b7 + 12);",
        "p = (P)((global char*)b{other} + ((ulong)p - (ulong)b{other}));",
        "p = (P)(const volatile global void*)p;"};
    const unsigned bit = pick(8);
    const unsigned other = pick(buffers);
    return fmt::format(fmt::runtime(one_of(ways)), fmt::arg("bit", bit), fmt::arg("other", other));
  }

  unsigned pick(unsigned count) { return random_() % count; }
  std::string one_of(std::span<const char* const> texts) { return texts[pick(texts.size())]; }

  std::mt19937 random_;
};

TEST(EngineFacts, WhateverARunChangesMayBeWritten) {
  unsigned changed = 0;
  unsigned proved_unwritten = 0;
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    const std::string source = PointerKernels(seed).source();
    const KernelFacts facts = analysed({BuildGoal::build, {{source}}})->kernels.at(0);
    Rig rig(source, {.lanes = 1, .threads = 1});
    for (const std::uint32_t choices : {0x00U, 0xFFU, 0x5AU, 0xC3U}) {
      const std::vector<std::uint32_t> zeros(16);
      std::vector buffers(PointerKernels::buffers, zeros);
      std::vector<Arg> arguments(buffers.begin(), buffers.end());
      arguments.emplace_back(choices);
      rig.launch(line(1, 1), arguments);
      for (unsigned index = 0; index < buffers.size(); ++index) {
        const bool may_write = facts.parameters.at(index).may_write;
        ASSERT_TRUE(may_write || buffers[index] == zeros)
            << "b" << index << " of seed " << seed << source;
        changed += buffers[index] != zeros;
        proved_unwritten += !may_write;
      }
    }
  }
  // Neither idle kernels nor cautious answers would test anything.
  EXPECT_GT(changed, 500);
  EXPECT_GT(proved_unwritten, 300);
}

TEST(EngineFacts, AreCachedByAllThatTheyRestOn) {
  static bool was_hit;
  set_log_level(LogLevel::debug);
  set_log_sink([](LogLevel, std::string_view text) { was_hit = text.ends_with("from the cache"); });
  const Scratch cache;
  const auto writes = [&](const ProgramSource& source) {
    const auto facts = analysed(source, cache.path());
    return facts->kernels.empty()                            ? "no kernel"
           : facts->kernels.at(0).parameters.at(0).may_write ? std::string("writes")
                                                             : "reads";
  };
  const std::string text = "kernel void k(global int* p) { if (WRITE) *p = 1; }";
  ProgramSource source{BuildGoal::build, {{text, "-DWRITE=1"}}};
  for (const bool is_known : {false, true}) {
    EXPECT_EQ(writes(source), "writes");
    EXPECT_EQ(was_hit, is_known);
  }
  source.stand_in.warp_width = 32;
  EXPECT_EQ(writes(source), "writes");
  EXPECT_FALSE(was_hit);
  source.units[0].options = "-DWRITE=0";
  EXPECT_EQ(writes(source), "reads");

  const Scratch headers;
  const ProgramSource including{BuildGoal::build,
                                {{"#include \"write.h\"\n" + text, "", headers.path()}}};
  EXPECT_EQ(writes(including), "no kernel");
  std::ofstream(headers.path() + "/write.h") << "#define WRITE 0\n";
  EXPECT_EQ(writes(including), "reads");
  std::ofstream(headers.path() + "/write.h") << "#define WRITE 1\n";
  EXPECT_EQ(writes(including), "writes");
}

}  // namespace
}  // namespace surefoot::testing
