#include "common/files.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "common/error.hpp"
#include "platform/file_io.hpp"
#include "support/text.hpp"

namespace surefoot::science {
namespace {

/// A failure to read is the caller's fault, and a failure to write the machine's.
template <typename T>
T value_or_throw(Result<T>&& result, const std::filesystem::path& path, Fault fault) {
  if (!result) throw Error(fault, printable(path.native() + ": " + result.error().message));
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

/// Where a chain of symbolic links ends, even if nothing is there yet.
std::filesystem::path end_of_links(std::filesystem::path path) {
  constexpr int most_links = 40;
  for (int step = 0; step < most_links; ++step) {
    std::error_code not_a_link;
    const auto next = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / next;
  }
  reject_file(path, "too many levels of symbolic links");
}

bool is_device_or_pipe(const std::filesystem::path& path) {
  std::error_code missing;
  const auto status = std::filesystem::status(path, missing);
  // /dev/stdout stays a stream when the shell has sent it to a file.
  return !missing && (is_character_file(status) || is_fifo(status) || path == "/dev/stdout" ||
                      path == "/dev/stderr");
}

}  // namespace

void reject_file(const std::filesystem::path& path, std::string_view cause) {
  throw Error(Fault::caller, printable(path.native()) + ": " + printable(cause));
}

InputFile::InputFile(std::filesystem::path path) : path_(std::move(path)) {
  os::RegularFile file = value_or_throw(os::open_regular_file(path_), path_, Fault::caller);
  descriptor_ = std::move(file.descriptor);
  size_ = file.size;
}

void InputFile::read_at(std::uint64_t offset, std::span<std::byte> target) const {
  if (offset > size_ || target.size() > size_ - offset) {
    reject_file(path_, fmt::format("truncated: {} bytes should follow byte {}, but the file has {}",
                                   target.size(), offset, size_));
  }
  if (!descriptor_) {
    contents_.copy(reinterpret_cast<char*>(target.data()), target.size(), offset);
    return;
  }
  if (value_or_throw(os::read_at(descriptor_, offset, target), path_, Fault::caller) <
      target.size())
    reject_file(path_, "truncated while it was being read");
}

std::string InputFile::read_some(std::uint64_t offset, std::size_t count) const {
  if (offset >= size_) return {};
  std::string bytes(std::min<std::uint64_t>(count, size_ - offset), '\0');
  read_at(offset, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::string read_file(const std::filesystem::path& path, std::uint64_t limit) {
  const InputFile file(path);
  if (file.size() > limit) {
    reject_file(path,
                fmt::format("too large: it has {} bytes, and the limit is {}", file.size(), limit));
  }
  return file.read_some(0, file.size());
}

void check_output(const std::filesystem::path& path, Overwrite overwrite) {
  if (path.empty()) throw Error(Fault::caller, "the name of an output file is empty");
  if (is_device_or_pipe(path)) return;
  std::error_code error;
  if (const auto status = std::filesystem::status(path, error); !error) {
    if (is_directory(status)) reject_file(path, "is a folder, not a file");
    if (!is_regular_file(status)) reject_file(path, "not a regular file");
    if (overwrite == Overwrite::no) reject_file(path, "already exists; --force replaces it");
  } else if (error != std::errc::no_such_file_or_directory) {
    reject_file(path, "cannot write: " + error.message());
  }
  const auto folder = end_of_links(path).parent_path();
  value_or_throw(os::check_writable_folder(folder.empty() ? "." : folder), path, Fault::caller);
}

void make_folder(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) reject_file(path, "cannot make the folder: " + error.message());
}

OutputFile::OutputFile(const std::filesystem::path& path, Overwrite overwrite)
    : name_(path), overwrite_(overwrite) {
  check_output(path, overwrite);
  if (is_device_or_pipe(path)) {
    draft_ = path;
    descriptor_ = value_or_throw(os::open_for_appending(path), name_, Fault::internal);
    return;
  }
  target_ = end_of_links(path);
  const std::string hidden = "." + target_.filename().native().substr(0, 200) + ".";
  os::CreatedFile draft = value_or_throw(
      os::create_unique_file(target_.parent_path() / hidden, ".part"), name_, Fault::internal);
  descriptor_ = std::move(draft.descriptor);
  draft_ = draft.path;
  owns_draft_ = true;
}

OutputFile::~OutputFile() {
  descriptor_ = {};
  std::error_code ignored;
  if (owns_draft_) std::filesystem::remove(draft_, ignored);
}

void OutputFile::write(std::string_view bytes) {
  value_or_throw(os::append_to_file(descriptor_, bytes), name_, Fault::internal);
}

void OutputFile::reserve(std::uint64_t size) {
  if (!owns_draft_ || size <= reserved_) return;
  value_or_throw(os::allocate_space(descriptor_, reserved_, size - reserved_), name_,
                 Fault::internal);
  reserved_ = size;
}

void OutputFile::commit() {
  std::error_code error;
  if (const auto old = std::filesystem::status(target_, error); owns_draft_ && !error) {
    // The old contents must not be gone before the new are on the disk.
    value_or_throw(os::sync_to_disk(descriptor_), name_, Fault::internal);
    std::filesystem::permissions(draft_, old.permissions() & std::filesystem::perms::all, error);
  }
  value_or_throw(os::close_written_file(std::move(descriptor_)), name_, Fault::internal);
  if (!std::exchange(owns_draft_, false)) return;
  std::string problem;
  if (overwrite_ == Overwrite::yes) {
    std::filesystem::rename(draft_, target_, error);
    if (error) problem = "cannot write: " + error.message();
  } else if (const auto renamed = os::rename_without_replacing(draft_, target_); !renamed) {
    problem = renamed.error().message;
  }
  if (problem.empty()) return;
  throw Error(Fault::internal, printable(fmt::format("{}: {}; the result is in {}", name_.native(),
                                                     problem, draft_.native())));
}

void write_file(const std::filesystem::path& path, std::string_view bytes, Overwrite overwrite) {
  OutputFile file(path, overwrite);
  file.write(bytes);
  file.commit();
}

}  // namespace surefoot::science
