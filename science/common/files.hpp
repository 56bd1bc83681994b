// Reading files that cannot be trusted, and writing files so that nothing is ever lost.
// Failures are surefoot::Error, with a message that starts with the file's name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "platform/descriptor.hpp"

namespace surefoot::science {

/// Throws "PATH: cause" as the caller's fault. Both texts are escaped for a terminal.
[[noreturn]] void reject_file(const std::filesystem::path& path, std::string_view cause);

/// An open regular file. A folder, pipe or device is refused at once, without blocking.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);
  /// One whose contents are at hand, as when it has been unpacked.
  InputFile(std::filesystem::path path, std::string contents)
      : path_(std::move(path)), size_(contents.size()), contents_(std::move(contents)) {}

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// As it was when the file was opened.
  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// Fills `target`, or throws that the file is truncated. Safe from any thread.
  void read_at(std::uint64_t offset, std::span<std::byte> target) const;
  /// Up to `count` bytes: fewer where the file ends.
  [[nodiscard]] std::string read_some(std::uint64_t offset, std::size_t count) const;

 private:
  std::filesystem::path path_;
  os::Descriptor descriptor_;
  std::uint64_t size_ = 0;
  std::string contents_;  // If there is no descriptor.
};

/// All of a regular file. One of more than `limit` bytes is refused unread.
[[nodiscard]] std::string read_file(const std::filesystem::path& path, std::uint64_t limit);

enum class Overwrite : bool { no, yes };

/// Throws if a file could not be written at `path`: its folder is missing or read-only, it is a
/// folder, or it exists and `overwrite` is no (the message names --force). Call it before long
/// work.
void check_output(const std::filesystem::path& path, Overwrite overwrite);

/// Makes a folder for results, with its parents, unless it exists.
void make_folder(const std::filesystem::path& path);

/// A file that appears whole or not at all: it is written under another name and then renamed.
/// Without `commit` nothing is left behind. A symbolic link is followed, and a device or pipe, such
/// as /dev/stdout, is written in place.
class OutputFile {
 public:
  OutputFile(const std::filesystem::path& path, Overwrite overwrite);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// Makes the draft `size` bytes long, if it is shorter, so that writing within them cannot fail
  /// for want of space.
  void reserve(std::uint64_t size);
  /// Where the bytes lie until `commit`, for a library that opens files by name.
  [[nodiscard]] const std::filesystem::path& draft_path() const { return draft_; }
  /// With Overwrite::no, a file that has appeared meanwhile is still not replaced. The draft then
  /// stays, and the error names it.
  void commit();

 private:
  std::filesystem::path name_;    // As the user gave it.
  std::filesystem::path target_;  // With links followed.
  std::filesystem::path draft_;
  Overwrite overwrite_;
  os::Descriptor descriptor_;
  std::uint64_t reserved_ = 0;
  bool owns_draft_ = false;
};

/// Writes a whole file through an OutputFile.
void write_file(const std::filesystem::path& path, std::string_view bytes, Overwrite overwrite);

}  // namespace surefoot::science
