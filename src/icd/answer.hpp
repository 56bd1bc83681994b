#pragma once

#include <CL/cl.h>

#include <cstddef>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace surefoot::icd {

/// Where the answer to a clGet*Info call goes. Room that is too small is CL_INVALID_VALUE.
class Answer {
 public:
  Answer(std::size_t capacity, void* value, std::size_t* size)
      : capacity_(capacity), value_(value), size_(size) {}

  void bytes(std::span<const std::byte> bytes) const;
  void text(const std::string& text) const;

  /// `T` is spelled out at each call, because it is the specification's and not ours.
  template <typename T>
  void value(const std::type_identity_t<T>& value) const {
    bytes(std::as_bytes(std::span(&value, 1)));
  }

  template <typename T>
  void list(const std::vector<T>& items) const {
    bytes(std::as_bytes(std::span(items)));
  }

  /// Reports a size, and returns where that many bytes lie, or null if only the size is wanted.
  [[nodiscard]] void* reserve(std::size_t size) const;

 private:
  std::size_t capacity_;
  void* value_;
  std::size_t* size_;
};

[[noreturn]] void refuse_query(cl_uint query);

/// The checks of a call that lists handles into room for `capacity`, and counts them.
void require_room_for_list(cl_uint capacity, const void* list, const cl_uint* count);

}  // namespace surefoot::icd
