#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "platform/descriptor.hpp"
#include "support/error.hpp"

// Reading and writing a file piece by piece. Errors give the cause, and leave it to the caller to
// name the file.
namespace surefoot::os {

struct RegularFile {
  Descriptor descriptor;
  std::uint64_t size = 0;
};

/// A folder, pipe or device is refused at once, without blocking.
Result<RegularFile> open_regular_file(const std::string& path);

/// Fills `target`, or as much of it as the file holds, and returns that count.
Result<std::size_t> read_at(const Descriptor& file, std::uint64_t offset,
                            std::span<std::byte> target);

Result<Descriptor> open_for_appending(const std::string& path);

struct CreatedFile {
  Descriptor descriptor;
  std::string path;
};

/// Creates an empty file whose path is `prefix`, then a part that makes it unique, then `suffix`.
Result<CreatedFile> create_unique_file(const std::string& prefix, std::string_view suffix);

Result<void> append_to_file(const Descriptor& file, std::string_view bytes);

/// Takes disk space for these bytes of the file, lengthening it if need be.
Result<void> allocate_space(const Descriptor& file, std::uint64_t offset, std::uint64_t count);

/// Returns once the contents are on the disk.
Result<void> sync_to_disk(const Descriptor& file);

/// Closes it, and reports the failed writes that a network file system reveals only then.
Result<void> close_written_file(Descriptor file);

/// Fails rather than replace `to`.
Result<void> rename_without_replacing(const std::string& from, const std::string& to);

/// Whether this process may create files there.
Result<void> check_writable_folder(const std::string& path);

}  // namespace surefoot::os
