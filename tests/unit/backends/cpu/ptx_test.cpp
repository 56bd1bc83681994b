// Inline PTX, against the same operations written for the host.

#include <gtest/gtest.h>

#include <bit>

#include "unit/backends/cpu/rig.hpp"

namespace surefoot::testing {
namespace {

Mode as_nvidia(unsigned lanes = 0) {
  Mode mode{lanes};
  mode.stand_in = {32, false, true};
  return mode;
}

struct PtxCase {
  std::string code;  ///< Sets `r` from `x`, `y` and `i`.
  std::function<std::uint32_t(std::uint32_t i)> wanted;
};

std::uint32_t ptx_x(std::uint32_t i) {
  return (i + 1) * 2654435761U;
}

std::uint32_t ptx_y(std::uint32_t i) {
  return ~i * 40503U;
}

void expect_ptx(const std::vector<PtxCase>& cases, const Mode& mode) {
  constexpr std::uint32_t items = 96;
  std::string source = R"(kernel void k(global uint* out) {
    uint i = get_local_id(1) * 24 + get_local_id(0), x = (i + 1) * 2654435761u, y = ~i * 40503u;)";
  for (std::size_t at = 0; at < cases.size(); ++at)
    source += fmt::format("{{ uint r = 0; {} out[{} + i] = r; }}\n", cases[at].code, at * items);
  std::vector<std::uint32_t> out(cases.size() * items);
  Rig(source + "}", mode).launch({2, {0, 0, 0}, {24, 4, 1}, {{24, 4, 1}}}, {out});
  for (std::size_t at = 0; at < out.size(); ++at)
    ASSERT_EQ(out[at], cases[at / items].wanted(at % items))
        << at % items << cases[at / items].code;
}

std::string ptx(const std::string& text) {
  return fmt::format(R"(asm volatile("{}" : "=r"(r) : "r"(x), "r"(y), "r"(i));)", text);
}

std::uint32_t votes(std::uint32_t i, const std::function<bool(std::uint32_t)>& vote) {
  std::uint32_t bits = 0;
  for (std::uint32_t lane = 0; lane < 32; ++lane)
    bits |= (vote(i / 32 * 32 + lane) ? 1U : 0) << lane;
  return bits;
}

TEST(Ptx, WarpInstructions) {
  const std::string if_negative = "{ .reg .pred p, q; setp.lt.s32 p, %1, 0; ";
  const auto is_negative = [](std::uint32_t j) { return ptx_x(j) >> 31 != 0; };
  const std::vector<PtxCase> cases{
      {ptx("mov.u32 %0, %%laneid;"), [](auto i) { return i % 32; }},
      {ptx("mov.u32 %0, %%lanemask_lt;"), [](auto i) { return (1U << i % 32) - 1; }},
      {ptx("mov.u32 %0, %%lanemask_gt;"), [](auto i) { return ~1U << i % 32; }},
      {ptx("shfl.sync.idx.b32 %0, %1, %2, 0x1f, 0xffffffff;"),
       [](auto i) { return ptx_x(i / 32 * 32 + ptx_y(i) % 32); }},
      {ptx("shfl.idx.b32 %0, %1, 2, 0x181f;"), [](auto i) { return ptx_x(i / 8 * 8 + 2); }},
      {ptx("shfl.sync.bfly.b32 %0, %1, 5, 31, -1;"), [](auto i) { return ptx_x(i ^ 5); }},
      {ptx("shfl.down.b32 %0, %1, 3, 0x101f;"),
       [](auto i) { return ptx_x(i % 16 < 13 ? i + 3 : i); }},
      {ptx("{ .reg .pred p; shfl.sync.up.b32 %0|p, %1, 4, 0, -1; @p add.u32 %0, %0, 1; }"),
       [](auto i) { return i % 32 >= 4 ? ptx_x(i - 4) + 1 : ptx_x(i); }},
      {R"(float f; asm("shfl.bfly.b32 %0, %1, 1, 31;" : "=f"(f) : "f"((float)i)); r = f;)",
       [](auto i) { return i ^ 1; }},
      {ptx(if_negative + "vote.sync.ballot.b32 %0, !p, -1; }"),
       [&](auto i) { return ~votes(i, is_negative); }},
      {ptx("{ .reg .pred p, q; setp.ne.u32 p, %3, 40; vote.all.pred q, p; selp.u32 %0, 1, 0, q; }"),
       [](auto i) { return i / 32 != 1; }},
      {ptx("{ .reg .pred p; setp.eq.u32 p, %3, 40; vote.any.pred p, p; selp.u32 %0, 1, 0, p; }"),
       [](auto i) { return i / 32 == 1; }},
      {ptx("{ .reg .pred p; setp.gt.u32 p, %3, 40; vote.uni.pred p, p; selp.u32 %0, 1, 0, p; }"),
       [](auto i) { return i / 32 != 1; }},
      {"if (x >> 31) " + ptx("activemask.b32 %0;"),
       [&](auto i) { return is_negative(i) ? votes(i, is_negative) : 0; }},
      {R"(out[i + 14 * 96] = x; asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
          r = out[(i ^ 9) + 14 * 96]; __asm__("membar.gl; prefetch.global.L2 [%0];" :: "l"(out));)",
       [](auto i) { return ptx_x(i ^ 9); }},
  };
  for (const unsigned lanes : {0, 1}) expect_ptx(cases, as_nvidia(lanes));
}

TEST(Ptx, IntegerInstructions) {
  const auto pair = [](std::uint32_t i) { return std::uint64_t{ptx_y(i)} << 32 | ptx_x(i); };
  expect_ptx(
      {
          {ptx("lop3.b32 %0, %1, %2, %3, 0xca;"),
           [](auto i) { return (ptx_x(i) & ptx_y(i)) | (~ptx_x(i) & i); }},
          {ptx("prmt.b32 %0, %1, %2, 0xb054;"),
           [](auto i) {
             return (ptx_y(i) & 0xffff) | (ptx_x(i) & 0xff) << 16 | (ptx_x(i) >> 31) * 0xff000000;
           }},
          {ptx("shf.l.wrap.b32 %0, %1, %1, %3;"), [](auto i) { return std::rotl(ptx_x(i), i); }},
          {ptx("shf.r.clamp.b32 %0, %1, %2, %3;"),
           [&](auto i) { return pair(i) >> std::min(i, 32U); }},
          {ptx("bfe.u32 %0, %1, %3, 5;"), [](auto i) { return i < 32 ? ptx_x(i) >> i & 31 : 0; }},
          {ptx("bfe.s32 %0, %1, 8, 8;"), [](auto i) { return std::int8_t(ptx_x(i) >> 8); }},
          {ptx("bfi.b32 %0, %1, %2, 4, 8;"),
           [](auto i) { return (ptx_y(i) & ~0xff0U) | (ptx_x(i) << 4 & 0xff0); }},
          {ptx("shr.s32 %0, %1, %3;"),
           [](auto i) { return std::int32_t(ptx_x(i)) >> std::min(i, 31U); }},
          {ptx("popc.b32 %0, %1;"), [](auto i) { return std::popcount(ptx_x(i)); }},
          {ptx("mad.hi.u32 %0, %1, %2, 7;"),
           [](auto i) { return (std::uint64_t{ptx_x(i)} * ptx_y(i) >> 32) + 7; }},
          {ptx("add.cc.u32 %0, %1, %2;") + ptx("addc.u32 %0, %3, 0;"),
           [](auto i) { return i + ((std::uint64_t{ptx_x(i)} + ptx_y(i)) >> 32); }},
          {ptx("sub.cc.u32 %0, %1, %2; subc.u32 %0, 9, 0; // the borrow"),
           [](auto i) { return ptx_x(i) < ptx_y(i) ? 8 : 9; }},
          {R"(ulong l; asm("mov.b64 %0, {%1, %2};" : "=l"(l) : "r"(x), "r"(y)); uint low;
              asm("mov.b64 {%0, %1}, %2;" : "=r"(low), "=r"(r) : "l"(l << 4)); r ^= low;)",
           [&](auto i) { return (pair(i) >> 28) ^ (pair(i) << 4); }},
          {R"(r = 5; asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(r) : "r"(i * 257), "n"(0x02ff));)",
           [](auto i) { return 5 + i; }},
      },
      as_nvidia());
}

TEST(Ptx, RealsAreAddedAtomically) {
  Rig rig(R"(kernel void k(global float* sums, global double* wide) {
    local float own;
    float old;
    own = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    asm volatile("atom.global.add.f32	%0,[%1],%2;" : "=f"(old) : "l"(sums), "f"(1.0f) : "memory");
    asm volatile("red.relaxed.gpu.global.add.f64 [%0+8], %1;" :: "l"((ulong)wide), "d"((double)old));
    asm volatile("red.shared.add.f32 [%0], 0f3F000000; bar.sync 0;" :: "l"(&own));
    asm("ld.shared.f32 %0, [%1]; st.global.cs.f32 [%2+4], %0;" : "=f"(old) : "l"(&own), "l"(sums));
  })",
          as_nvidia());
  std::vector<float> sums(2);
  std::vector<double> wide(2);
  rig.launch(line(4000, 100), {sums, wide});
  EXPECT_EQ(sums, (std::vector<float>{4000, 50}));
  EXPECT_EQ(wide, (std::vector<double>{0, 4000 * 3999 / 2.0}));
}

std::string refusal_of(const std::string& code, const Mode& mode) {
  try {
    const Rig rig(
        "kernel void k(global uint* out) { uint r, x = 1, y = 2, i = 3;\n" + code + "\n*out = r; }",
        mode);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "it was built";
}

TEST(Ptx, AnythingElseFailsTheBuildByName) {
  for (const std::string instruction :
       {"match.any.sync.b32 %0, %1, -1", "add.sat.s32 %0, %1, %2", "mov.u32 %0, %%clock",
        "addc.u32 %0, %1, %2", "shfl.up.b32 %0, %1", "ld.shared.u32 %0, [%1]",
        "v_add_u32 %0, %1, %2", "popc.f32 %0, %1", "mov.b32 {%0, %0, %0}, %1"}) {
    const std::string name = instruction.substr(0, instruction.find(' '));
    const std::string log = refusal_of(ptx("mov.u32 %0, 1; " + instruction), as_nvidia());
    EXPECT_NE(log.find("cannot translate this use of '" + name + "'"), std::string::npos) << log;
  }
  for (const char* start : {"asm volatile(\n", "asm(\n", "__asm__(\n"}) {
    const std::string log =
        refusal_of(start + std::string(R"("mov.u32 %0, %%laneid;" : "=v"(r));)"), {});
    EXPECT_NE(log.find("runs 'mov.u32' only if it is PTX"), std::string::npos) << log;
  }
  EXPECT_EQ(refusal_of("uint asm = 4; r = asm;", {}), "it was built");
}

}  // namespace
}  // namespace surefoot::testing
