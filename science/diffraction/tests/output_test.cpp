#include <sys/stat.h>

#include "common/files.hpp"
#include "common/progress.hpp"
#include "unit/api/support.hpp"

namespace surefoot::science {
namespace {

std::ptrdiff_t entries_in(const testing::Scratch& scratch) {
  return std::distance(std::filesystem::directory_iterator(scratch.path()), {});
}

TEST(OutputFiles, AppearWholeOrNotAtAll) {
  const testing::Scratch scratch;
  const std::string path = scratch.path() + "/result";
  write_file(path, "old", Overwrite::no);
  EXPECT_REFUSED(write_file(path, "new", Overwrite::no), "--force");
  OutputFile(path, Overwrite::yes).write("abandoned");
  EXPECT_EQ(read_file(path, 3), "old");
  EXPECT_EQ(entries_in(scratch), 1);

  std::filesystem::create_symlink("result", scratch.path() + "/link");
  write_file(scratch.path() + "/link", "newer", Overwrite::yes);
  EXPECT_EQ(read_file(path, 5), "newer");
  EXPECT_REFUSED(read_file(path, 4), "too large");
}

TEST(OutputFiles, SpareAFileThatAppearsMeanwhile) {
  const testing::Scratch scratch;
  OutputFile file(scratch.path() + "/result", Overwrite::no);
  file.write("ours");
  scratch.write("result", "theirs");
  EXPECT_HOLDS(testing::error_of([&] { file.commit(); }).what(), file.draft_path());
  EXPECT_EQ(read_file(scratch.path() + "/result", 9), "theirs");
  EXPECT_EQ(read_file(file.draft_path(), 9), "ours");
}

TEST(InputFiles, RefuseAPipeWithoutWaiting) {
  const testing::Scratch scratch;
  ASSERT_EQ(mkfifo((scratch.path() + "/pipe").c_str(), 0600), 0);
  EXPECT_REFUSED(read_file(scratch.path() + "/pipe", 9), "not a regular file");
  EXPECT_REFUSED(read_file(scratch.path(), 9), "is a folder");
}

TEST(ProgressBars, GiveTheRateAndTheTimeLeft) {
  EXPECT_EQ(progress_line("frames", 250, 1000, 100, 80),
            "[######..................] 25%  250 of 1000 frames, 2.5/s, 5:00 left");
  EXPECT_EQ(progress_line("photons", 2'500'000, 0, 2, 80), "2.5M photons, 1.2M/s");
  EXPECT_EQ(progress_line("frames", 1, 2, 0, 6), "50%  1");
}

}  // namespace
}  // namespace surefoot::science
