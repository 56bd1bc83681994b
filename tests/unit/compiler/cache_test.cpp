#include <filesystem>

#include "compiler/disk_cache.hpp"
#include "fixtures/results.hpp"
#include "fixtures/scratch.hpp"
#include "support/log.hpp"
#include "unit/compiler/support.hpp"

namespace surefoot::testing {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> files_in(const Scratch& directory) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::recursive_directory_iterator(directory.path())) {
    if (entry.is_regular_file()) files.push_back(entry);
  }
  return files;
}

/// Whether a new compiler finds the kernel on disk.
bool is_hit(const std::string& source, const std::string& build_options,
            const compiler::Options& options, const compiler::LaunchFacts& facts = {}) {
  static std::string logged;
  set_log_level(LogLevel::info);
  set_log_sink([](LogLevel, std::string_view text) { logged = text; });
  const compiler::BuildResult built =
      compiler::Compiler(options).build(program_of(source, build_options));
  must(built.program->code(*built.program->find("k"), facts));
  return logged.ends_with("(from the cache)");
}

TEST(DiskCache, TheKeyCoversAllThatChangesTheCode) {
  const auto targets = os::targets();
  const Scratch directory;
  const std::string source = "kernel void k(global int* p) { *p = X; }";
  const compiler::Options options{targets[0], 0, directory.path() + "/new/cache", {}};
  EXPECT_FALSE(is_hit(source, "-DX=1", options));
  EXPECT_TRUE(is_hit(source, "-DX=1", options));
  EXPECT_TRUE(is_hit(source + "constant int unused = 0;", "-DX=1", options));
  EXPECT_FALSE(is_hit(source, "-DX=2", options));
  EXPECT_FALSE(is_hit(source, "-DX=1", options, {.small = true}));
  EXPECT_FALSE(is_hit(source, "-DX=1", {targets[1], 0, options.cache_dir, {}}));
  EXPECT_FALSE(is_hit(source, "-DX=1", {targets[0], 1, options.cache_dir, {}}));
  EXPECT_FALSE(is_hit(source, "-DX=1", {targets[0], 0, files_in(directory).at(0) / "no", {}}));
}

TEST(DiskCache, DamagedAndOpenFilesAreMisses) {
  const Scratch directory;
  const compiler::DiskCache cache(directory.path());
  const auto spoil = [&](const auto& change) {
    cache.store("key", {{8, 1, 0, 64}, "summary", "machine code"});
    const compiler::ObjectCode found = cache.find("key").value();
    EXPECT_EQ(found.shape.record_size, 64);
    EXPECT_EQ(found.summary + "|" + found.elf, "summary|machine code");
    change(files_in(directory).at(0));
    EXPECT_FALSE(cache.find("key"));
  };
  spoil([](const fs::path& file) { fs::resize_file(file, fs::file_size(file) - 1); });
  spoil([](const fs::path& file) { fs::resize_file(file, 3); });
  spoil([](const fs::path& file) { std::fstream(file).seekp(-1, std::ios::end) << '!'; });
  spoil([](const fs::path& file) { fs::permissions(file, fs::perms::all); });
}

TEST(DiskCache, StaysWithinItsCapacity) {
  const Scratch directory;
  const compiler::DiskCache cache(directory.path(), 64'000);
  for (int key = 0; key < 300; ++key)
    cache.store(std::to_string(key), {{}, "", std::string(900, 'x')});
  std::uintmax_t total = 0;
  for (const fs::path& file : files_in(directory)) total += fs::file_size(file);
  EXPECT_LE(total, 64'000);
  EXPECT_GT(total, 32'000);
}

}  // namespace
}  // namespace surefoot::testing
