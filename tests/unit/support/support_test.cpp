#include <gtest/gtest.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fixtures/results.hpp"
#include "fixtures/scratch.hpp"
#include "hal/region.hpp"
#include "platform/files.hpp"
#include "platform/machine.hpp"
#include "source/build_options.hpp"
#include "support/log.hpp"
#include "support/text.hpp"

namespace surefoot::testing {
namespace {

using Words = std::vector<std::string>;

TEST(Text, PrintableKeepsLettersAndEscapesWhatATerminalWouldObey) {
  EXPECT_EQ(printable("Radeon™ 7900 日本"), "Radeon™ 7900 日本");
  EXPECT_EQ(printable("a\x1b[2J\r\nb"), "a\\x1b[2J\\x0d\\nb");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
  EXPECT_EQ(printable(std::string{'\xe2', '\x80', '\xae'}), "\\xe2\\x80\\xae");
  EXPECT_EQ(printable("\xff\xc0\xaf\xe2\x84"), "\\xff\\xc0\\xaf\\xe2\\x84");
}

TEST(Text, SplitTrimsAndDropsEmptyParts) {
  EXPECT_EQ(split(" a, b c ,,\r\n", ','), (Words{"a", "b c"}));
}

TEST(BuildOptions, SplitAsAShellWould) {
  EXPECT_EQ(split_options(R"( -I "my dir" -I'a "b"'  -DX=\"y\" c\ d "" "e\f)"),
            (Words{"-I", "my dir", "-Ia \"b\"", "-DX=\"y\"", "c d", "", "e\\f"}));
}

TEST(BuildOptions, TheLastVersionOfTheLanguageCounts) {
  EXPECT_EQ(language_version("-cl-std=CL2.0 -w -cl-std=CL1.1"), 110U);
  EXPECT_EQ(language_version("-cl-std=CL1.2 \"-cl-std=cl3.1\""), 310U);
  EXPECT_EQ(language_version("-cl-std=CLC++1.0"), 200U);
  EXPECT_EQ(language_version("-cl-std=clc++2021"), 300U);
  EXPECT_EQ(language_version("-DFLAGS=-cl-std=CL2.0"), std::nullopt);
}

TEST(BuildOptions, SingleQuotesInADefinitionsValueAreKept) {
  for (const std::string value : {"'a'", "' '", "'\"'", "'\\n'", "'\\''", "'\\x41'", "'a'+'b'"}) {
    EXPECT_EQ(split_options("-DV=" + value + " -D W=" + value),
              (Words{"-DV=" + value, "-D", "W=" + value}));
  }
  EXPECT_EQ(split_options("-D'V=a b' -D 'W=c d' -I/it's -DX='"),
            (Words{"-DV=a b", "-D", "W=c d", "-I/it's", "-DX='"}));
}

TEST(Region, AnEndThatWouldWrapIsRefused) {
  EXPECT_EQ(end_of({3, 10, 100}, {4, 2, 3}), 217U);
  EXPECT_FALSE(end_of({~std::uint64_t{0}}, {2}));
  EXPECT_FALSE(end_of({0, std::uint64_t{1} << 63, 0}, {1, 3, 1}));
  EXPECT_FALSE(end_of({}, {0}));
}

TEST(Files, OnlyARegularFileWithinTheLimitIsRead) {
  const Scratch scratch;
  const std::string file = scratch.path() + "/file";
  const std::string fifo = scratch.path() + "/fifo";
  scratch.write("file", "12345");
  mkfifo(fifo.c_str(), 0600);
  EXPECT_EQ(must(os::read_file(file, 5)), "12345");
  EXPECT_EQ(os::read_file(file, 4).error().message, file + " is larger than 4 bytes");
  EXPECT_EQ(os::read_file(fifo, 4).error().message, fifo + " is not a regular file");
}

TEST(Machine, UsableCoresFollowAffinity) {
  const auto count_when_pinned = [] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    _exit(static_cast<int>(os::usable_cores()));
  };
  EXPECT_EXIT(count_when_pinned(), ::testing::ExitedWithCode(1), "");
}

TEST(Log, AClosedStderrRaisesNoSigpipe) {
  const auto log_into_closed_pipe = [] {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) _exit(1);
    close(ends[0]);
    dup2(ends[1], STDERR_FILENO);
    log(LogLevel::warn, "nobody listens");
    _exit(0);
  };
  EXPECT_EXIT(log_into_closed_pipe(), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace surefoot::testing
