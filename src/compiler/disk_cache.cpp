// A file is a checksum and a body: for a kernel, a header, the summary and the object. The files
// are spread over a few directories, the shards, so that keeping to the capacity lists only one of
// them.

#include "compiler/disk_cache.hpp"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/xxhash.h>

#include <cstring>

#include "platform/cache_files.hpp"
#include "support/log.hpp"

namespace surefoot::compiler {
namespace {

constexpr std::string_view format_directory = "/kernels-1";
constexpr unsigned shards = 16;
constexpr std::size_t checksum_size = 32;

struct Header {
  CodeInfo shape;
  std::uint64_t summary_size = 0;
};
static_assert(std::has_unique_object_representations_v<Header>);

}  // namespace

std::string digest(std::string_view bytes) {
  const auto hash =
      llvm::xxh3_128bits({reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()});
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

DiskCache::DiskCache(const std::string& directory, std::uint64_t capacity)
    : build_(os::program_build_id()), shard_capacity_(capacity / shards) {
  if (!directory.empty() && !build_.empty()) directory_ = directory + std::string(format_directory);
}

std::string DiskCache::path_of(const std::string& key) const {
  const std::string name = digest(build_ + key);
  return fmt::format("{}/{}/{}", directory_, name.front(), name);
}

std::optional<std::string> DiskCache::find_bytes(const std::string& key) const {
  if (directory_.empty()) return std::nullopt;
  const auto file = os::read_cache_file(path_of(key), shard_capacity_);
  if (!file || file->size() < checksum_size) return std::nullopt;
  std::string body = file->substr(checksum_size);
  if (!file->starts_with(digest(build_ + key + body))) return std::nullopt;
  return body;
}

std::optional<ObjectCode> DiskCache::find(const std::string& key) const {
  const std::string body = find_bytes(key).value_or("");
  Header header;
  if (body.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, body.data(), sizeof header);
  if (header.summary_size > body.size() - sizeof header) return std::nullopt;
  return ObjectCode{header.shape, body.substr(sizeof header, header.summary_size),
                    body.substr(sizeof header + header.summary_size)};
}

void DiskCache::store(const std::string& key, const ObjectCode& object) const {
  const Header header{object.shape, object.summary.size()};
  store_bytes(key, std::string(reinterpret_cast<const char*>(&header), sizeof header) +
                       object.summary + object.elf);
}

void DiskCache::store_bytes(const std::string& key, const std::string& body) const {
  if (directory_.empty() || checksum_size + body.size() > shard_capacity_) return;
  const std::string path = path_of(key);
  if (const auto written = os::write_cache_file(path, digest(build_ + key + body) + body);
      !written) {
    log(LogLevel::debug, "not cached: {}", written.error().message);
  }
  os::trim_cache_directory(path.substr(0, path.rfind('/')), shard_capacity_);
}

}  // namespace surefoot::compiler
