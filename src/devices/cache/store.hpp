#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "devices/inventory.hpp"

// Where this machine's verdicts are kept, and under which names. Any file may be lost or damaged.
namespace surefoot::registry {

/// Sixteen hexadecimal digits.
[[nodiscard]] std::string short_hash(std::string_view text);

/// Changes with the driver's file. The names of all files about a driver start with it.
[[nodiscard]] std::string driver_key(const Driver& driver);

[[nodiscard]] std::string device_key(const Driver& driver, const std::string& device_id);

/// All else that a probe's outcome is known to depend on: variables, device files, this process's
/// credentials, the system's software, and Surefoot's own.
[[nodiscard]] std::string environment_fingerprint();

/// This machine's and user's directory in the cache. Empty if there is no cache.
[[nodiscard]] std::string store_directory(const Settings& settings);

/// Makes that directory. Each container is a new machine, so those long unused are removed then.
void prepare_store(const std::string& directory);

/// Nothing unless the file's format and checksum are right.
[[nodiscard]] std::optional<Bytes> read_checksummed(const std::string& path);

/// A failure is only logged. The oldest files of its directory go, if that has grown too large.
void write_checksummed(const std::string& path, const Bytes& contents,
                       std::uint64_t largest_directory = std::uint64_t{8} << 20);

}  // namespace surefoot::registry
