#include "icd/answer.hpp"

#include <algorithm>

#include "icd/refusal.hpp"

namespace surefoot::icd {

void* Answer::reserve(std::size_t size) const {
  require(value_ == nullptr || size <= capacity_, CL_INVALID_VALUE,
          "the answer takes {} bytes, and there is room for {}", size, capacity_);
  if (size_ != nullptr) *size_ = size;
  return value_;
}

void Answer::bytes(std::span<const std::byte> bytes) const {
  if (void* room = reserve(bytes.size())) std::ranges::copy(bytes, static_cast<std::byte*>(room));
}

void Answer::text(const std::string& text) const {
  bytes(std::as_bytes(std::span(text.c_str(), text.size() + 1)));
}

void refuse_query(cl_uint query) {
  refuse(CL_INVALID_VALUE, "there is no query {:#x} here", query);
}

void require_room_for_list(cl_uint capacity, const void* list, const cl_uint* count) {
  require(list == nullptr || capacity != 0, CL_INVALID_VALUE, "the list has no room");
  require(list != nullptr || count != nullptr, CL_INVALID_VALUE,
          "neither the list nor its length is asked for");
}

}  // namespace surefoot::icd
