// Waves that lie across small groups.

#include <fmt/core.h>
#include <gtest/gtest.h>

#include "unit/backends/cpu/rig.hpp"

namespace surefoot::testing {
namespace {

bool were_merged() {
  return Rig::summary().find("across groups") != std::string::npos;
}

TEST(MergedGroups, KeepEveryIdAndSize) {
  constexpr const char* source = R"(
    #define ID(d) (get_global_id(d) - get_global_offset(d))
    kernel void k(global ulong* out, uint axis) {
      out += 6 * ((ID(2) * get_global_size(1) + ID(1)) * get_global_size(0) + ID(0));
      out[0] = get_global_id(axis), out[1] = get_group_id(axis), out[2] = get_local_id(axis);
      out[3] = get_local_size(axis), out[4] = get_num_groups(axis);
      out[5] = get_enqueued_local_size(axis);
    })";
  const std::vector<Grid> grids{line(101, 1),
                                {1, {7, 0, 0}, {99, 1, 1}, {{3, 1, 1}}},
                                {1, {(std::uint64_t{1} << 32) - 9, 0, 0}, {96, 1, 1}, {{8, 1, 1}}},
                                {2, {1, 2, 0}, {38, 6, 1}, {{2, 3, 1}}},
                                {2, {0, 5, 0}, {3, 128, 1}, {{1, 64, 1}}},
                                {3, {3, 2, 1}, {35, 4, 6}, {{7, 1, 2}}}};
  for (const Mode& mode : {Mode{4}, Mode{16}}) {
    Rig rig(source, mode, opencl_c_3);
    for (const Grid& grid : grids) {
      const auto& [width, height, depth] = grid.global;
      SCOPED_TRACE(fmt::format("{} x {} x {} in {} lanes", width, height, depth, mode.lanes));
      if (&grid == &grids[4]) rig = Rig(source, mode, opencl_c_3);  // Four sizes get own code.
      for (unsigned axis = 0; axis < 4; ++axis) {
        std::vector<std::uint64_t> found(6 * width * height * depth);
        rig.launch(grid, {found, axis});
        EXPECT_TRUE(were_merged()) << Rig::summary();
        std::vector<std::uint64_t> wanted;
        for (std::uint64_t at = 0; at < width * height * depth; ++at) {
          if (axis == 3) {
            wanted.insert(wanted.end(), {0, 0, 0, 1, 1, 1});
            continue;
          }
          const auto id = std::array{at % width, at / width % height, at / width / height}[axis];
          const std::uint64_t size = (*grid.local)[axis];
          wanted.insert(wanted.end(), {grid.offset[axis] + id, id / size, id % size, size,
                                       grid.global[axis] / size, size});
        }
        ASSERT_EQ(found, wanted) << "axis " << axis;
      }
    }
  }
}

/// Whether the engine merges the groups of a kernel that must give each item's id to `a`.
bool merges(const std::string& body, const Grid& grid) {
  std::vector<int> numbers(grid.global[0]);
  std::vector<int> spare(4 * grid.global[0]);
  Rig("kernel void k(global int* a, global int* b) {"
      "  int g = get_group_id(0), l = get_local_id(0), i = g * get_enqueued_local_size(0) + l;" +
          body + "}",
      {}, opencl_c_3)
      .launch(grid, {numbers, spare});
  EXPECT_EQ(numbers, counting(numbers.size())) << body;
  return were_merged();
}

TEST(MergedGroups, AreChosenWhereTheyFillWaves) {
  for (const std::uint64_t size : {1, 2, 3}) {
    EXPECT_TRUE(merges("a[i] = i;", line(960, size))) << size;
    EXPECT_NE(Rig::summary().find(" lanes"), std::string::npos) << Rig::summary();
  }
  EXPECT_FALSE(merges("a[i] = i;", line(960, 32)));
  EXPECT_FALSE(merges("a[i] = i;", line(6, 1)));
  EXPECT_FALSE(merges("a[i] = i;", line(961, 2)));
  // What a group reads as one piece would become a gather, if not in the narrowest waves.
  EXPECT_FALSE(merges(
      "int s = 0; for (int j = 0; j < 8; ++j) s += b[8 * g + j] * b[8 * j + l]; a[i] = i + s;",
      line(960, 8)));
  EXPECT_FALSE(
      merges("int s = 0; for (int j = 0; j < g % 9; ++j) s += b[b[g + j] + l]; a[i] = i + s;",
             line(960, 8)));
}

TEST(MergedGroups, ThatWalkRowsStartNoWiderThanOneGroup) {
  const std::string body =
      "float s = 0; for (int j = 0; j < 4 + b[0]; ++j) {"
      "  float d = b[i * (4 + b[1]) + j] - b[j]; s += sqrt(d * d + s) / (s + 1); }"
      "a[i] = i + (int)s;";
  EXPECT_TRUE(merges(body, line(960, 1)));
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "because its small groups", Rig::summary());
  EXPECT_TRUE(merges(body, line(960, 4)));
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, ": 4 lanes", Rig::summary());
}

TEST(MergedGroups, AreNotForItemsThatShareAnythingOrSeeTheirOrder) {
  for (const char* body :
       {"local int own[1]; own[l] = i; a[i] = own[g * b[0]];",
        "b[i] = i; barrier(CLK_GLOBAL_MEM_FENCE); a[i] = b[i];", "a[i] = sub_group_reduce_add(i);",
        "int at = atomic_inc(b); a[at] = at + l;"}) {
    EXPECT_FALSE(merges(body, line(960, 1))) << body;
  }
}

}  // namespace
}  // namespace surefoot::testing
