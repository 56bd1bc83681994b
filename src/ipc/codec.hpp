#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "hal/device_info.hpp"
#include "platform/memory.hpp"
#include "support/clock.hpp"

// Turns plain structures into bytes and back, in the machine's own byte order.
namespace surefoot::codec {

/// Specialise for each structure. A wrong count does not compile, so no field can be forgotten.
template <typename T>
inline constexpr int field_count = -1;

/// Specialise for each enumeration whose values are limited.
template <typename T>
inline constexpr std::optional<T> last_value = std::nullopt;

template <typename T, typename Visit>
void for_each_field(T& object, Visit& visit) {
  const auto all = [&](auto&... fields) { (visit(fields), ...); };
  constexpr int count = field_count<std::remove_const_t<T>>;
  // clang-format off
  if constexpr (count == 1) { auto& [a] = object; all(a); }
  else if constexpr (count == 2) { auto& [a, b] = object; all(a, b); }
  else if constexpr (count == 3) { auto& [a, b, c] = object; all(a, b, c); }
  else if constexpr (count == 4) { auto& [a, b, c, d] = object; all(a, b, c, d); }
  else if constexpr (count == 5) { auto& [a, b, c, d, e] = object; all(a, b, c, d, e); }
  else if constexpr (count == 6) { auto& [a, b, c, d, e, f] = object; all(a, b, c, d, e, f); }
  else if constexpr (count == 7) { auto& [a, b, c, d, e, f, g] = object; all(a, b, c, d, e, f, g); }
  else if constexpr (count == 8) { auto& [a, b, c, d, e, f, g, h] = object; all(a, b, c, d, e, f, g, h); }
  else if constexpr (count == 9) { auto& [a, b, c, d, e, f, g, h, i] = object; all(a, b, c, d, e, f, g, h, i); }
  else if constexpr (count == 10) { auto& [a, b, c, d, e, f, g, h, i, j] = object; all(a, b, c, d, e, f, g, h, i, j); }
  else { static_assert(std::is_empty_v<T>, "this structure needs a field_count that is handled here"); }
  // clang-format on
}

template <typename T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Seconds>;

template <typename T>
concept ByteString = std::is_same_v<T, std::string> || std::is_same_v<T, Bytes>;

class Writer {
 public:
  /// `bytes` holds what was written once the writer is gone.
  explicit Writer(Bytes& bytes) : bytes_(bytes) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() { bytes_.resize(used_); }

  template <typename T>
  [[gnu::always_inline]] void operator()(const T& value) {
    if constexpr (Scalar<T>) {
      append(&value, sizeof value);
    } else if constexpr (ByteString<T>) {
      (*this)(static_cast<std::uint32_t>(value.size()));
      append(value.data(), value.size());
    } else {
      write(value);
    }
  }

 private:
  // Inlined, a scalar takes one store, and a launch is some thirty of them.
  [[gnu::always_inline]] void append(const void* data, std::size_t size) {
    if (size > bytes_.size() - used_) [[unlikely]]
      grow(size);
    if (size != 0) std::memcpy(bytes_.data() + used_, data, size);
    used_ += size;
  }
  [[gnu::noinline]] void grow(std::size_t size) { bytes_.resize(2 * used_ + size + 64); }

  template <typename T>
  void write(const T& object) {
    for_each_field(object, *this);
  }
  void write(const HostMemory& /*meaningless in another process*/) {}
  template <typename T>
  void write(const T* const& /*likewise*/) {}
  template <typename T, std::size_t size>
  void write(const std::array<T, size>& items) {
    for (const T& item : items) (*this)(item);
  }
  template <typename T>
  void write(const std::vector<T>& items) {
    (*this)(static_cast<std::uint32_t>(items.size()));
    for (const T& item : items) (*this)(item);
  }
  template <typename Key, typename Value>
  void write(const std::map<Key, Value>& items) {
    (*this)(static_cast<std::uint32_t>(items.size()));
    for (const auto& [key, value] : items) (*this)(key), (*this)(value);
  }
  template <typename T>
  void write(const std::optional<T>& value) {
    (*this)(value.has_value());
    if (value) (*this)(*value);
  }
  template <typename T>
  void write(const std::shared_ptr<const T>& value) {
    (*this)(value != nullptr);
    if (value) (*this)(*value);
  }
  template <typename... Kinds>
  void write(const std::variant<Kinds...>& value) {
    (*this)(static_cast<std::uint8_t>(value.index()));
    std::visit(*this, value);
  }

  Bytes& bytes_;
  std::size_t used_ = 0;
};

/// After the first flaw in its input it reads nothing more.
class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  [[nodiscard]] bool read_exactly_all() const { return sound_ && rest_.empty(); }

  template <typename T>
  void operator()(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      const auto number = next<std::uint8_t>();
      require(number <= 1);
      value = number == 1;
    } else if constexpr (std::is_enum_v<T>) {
      using Number = std::underlying_type_t<T>;
      const auto number = next<Number>();
      if constexpr (last_value<T>.has_value()) {
        require(static_cast<std::uint64_t>(number) <= static_cast<std::uint64_t>(*last_value<T>));
      }
      value = static_cast<T>(number);
    } else if constexpr (Scalar<T>) {
      const auto bytes = take(sizeof value);
      if (sound_) std::memcpy(static_cast<void*>(&value), bytes.data(), sizeof value);
    } else if constexpr (ByteString<T>) {
      const auto bytes = take(next<std::uint32_t>());
      const auto* first = reinterpret_cast<const typename T::value_type*>(bytes.data());
      value.assign(first, first + bytes.size());
    } else {
      read(value);
    }
  }

 private:
  void require(bool condition) { sound_ = sound_ && condition; }

  std::span<const std::byte> take(std::size_t size) {
    require(size <= rest_.size());
    if (!sound_) return {};
    const auto taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  template <typename T>
  T next() {
    T value{};
    (*this)(value);
    return value;
  }

  template <typename T>
  void read(T& object) {
    for_each_field(object, *this);
  }
  void read(HostMemory& /*not sent*/) {}
  template <typename T>
  void read(const T*& /*not sent*/) {}
  template <typename T, std::size_t size>
  void read(std::array<T, size>& items) {
    for (T& item : items) (*this)(item);
  }
  // Containers grow item by item, so that a false count claims no memory.
  template <typename T>
  void read(std::vector<T>& items) {
    auto left = next<std::uint32_t>();
    items.reserve(std::min(left, 16U));
    for (; sound_ && left != 0; --left) (*this)(items.emplace_back());
  }
  template <typename Key, typename Value>
  void read(std::map<Key, Value>& items) {
    for (auto left = next<std::uint32_t>(); sound_ && left != 0; --left) {
      (*this)(items[next<Key>()]);
    }
  }
  template <typename T>
  void read(std::optional<T>& value) {
    if (next<bool>()) (*this)(value.emplace());
  }
  template <typename T>
  void read(std::shared_ptr<const T>& value) {
    if (next<bool>()) value = std::make_shared<const T>(next<T>());
  }
  template <typename... Kinds>
  void read(std::variant<Kinds...>& value) {
    const auto wanted = next<std::uint8_t>();
    require(wanted < sizeof...(Kinds));
    std::uint8_t index = 0;
    ((index++ == wanted ? (*this)(value.template emplace<Kinds>()) : void()), ...);
  }

  std::span<const std::byte> rest_;
  bool sound_ = true;
};

}  // namespace surefoot::codec
