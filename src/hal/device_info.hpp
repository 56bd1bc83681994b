#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace surefoot {

using Bytes = std::vector<std::byte>;

template <typename T>
  requires std::is_trivially_copyable_v<T>
[[nodiscard]] Bytes bytes_of(const T& value) {
  Bytes bytes(sizeof value);
  std::memcpy(bytes.data(), &value, sizeof value);
  return bytes;
}

/// An item of a list such as CL_DEVICE_EXTENSIONS_WITH_VERSION.
struct NamedVersion {
  std::string name;
  std::uint32_t version = 0;  ///< A cl_version.
};

/// What a device says about itself, in OpenCL's own terms. It may come from a faulty driver, so
/// any answer may be absent or of the wrong size; the accessors then give zero or an empty string.
struct DeviceInfo {
  std::string platform_name;
  std::string platform_vendor;
  std::string platform_version;
  /// Answers to clGetDeviceInfo by query, as their bytes. Handles are not included.
  std::map<std::uint32_t, Bytes> answers;
  /// Whether buffers live in memory that the host can address. True of the engine alone.
  bool shares_host_memory = false;
  /// Whether its driver can lock host memory in place, and then reaches it at the speed of the bus.
  bool pins_host_memory = false;

  template <typename T>
  [[nodiscard]] T get(std::uint32_t query) const {
    T value{};
    const auto found = answers.find(query);
    if (found != answers.end() && found->second.size() == sizeof value) {
      std::memcpy(&value, found->second.data(), sizeof value);
    }
    return value;
  }
  template <typename T>
  void set(std::uint32_t query, const std::type_identity_t<T>& value) {
    answers[query] = bytes_of(value);
  }
  [[nodiscard]] std::string text(std::uint32_t query) const;
  void set_text(std::uint32_t query, std::string_view value);
  [[nodiscard]] std::vector<NamedVersion> names(std::uint32_t query) const;
  void set_names(std::uint32_t query, const std::vector<NamedVersion>& list);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool has_extension(std::string_view extension) const;

  /// Whether it has memory apart from the host's, which it copies and fills far faster than its
  /// bus.
  [[nodiscard]] bool has_own_memory() const;
  /// Whether a context's buffer of this size starts as zeros. Clearing a large one in the host's
  /// memory would make all of it resident, and the system has as a rule cleared it anyway.
  [[nodiscard]] bool starts_as_zeros(std::uint64_t size) const;
};

}  // namespace surefoot
