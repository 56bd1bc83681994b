#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "compiler/object.hpp"

namespace surefoot::compiler {

/// A hash of 128 bits, in hexadecimal.
[[nodiscard]] std::string digest(std::string_view bytes);

/// Compiled kernels on disk, for any number of processes. A file that is damaged, foreign or from
/// another build of the engine is a miss, and a directory that cannot be written costs only time.
class DiskCache {
 public:
  static constexpr std::uint64_t default_capacity = std::uint64_t{256} << 20;

  /// An empty `directory` turns it off.
  explicit DiskCache(const std::string& directory, std::uint64_t capacity = default_capacity);

  [[nodiscard]] std::optional<ObjectCode> find(const std::string& key) const;
  void store(const std::string& key, const ObjectCode& object) const;

  /// The same for anything else that the compiler works out.
  [[nodiscard]] std::optional<std::string> find_bytes(const std::string& key) const;
  void store_bytes(const std::string& key, const std::string& body) const;

 private:
  [[nodiscard]] std::string path_of(const std::string& key) const;

  std::string build_;
  std::string directory_;
  std::uint64_t shard_capacity_;
};

}  // namespace surefoot::compiler
