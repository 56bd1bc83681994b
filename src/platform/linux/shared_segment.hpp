#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace surefoot::os {

/// A sparse System V shared memory segment, which the limit on file size does not bind. It is
/// removed when the last process that has it or maps it is gone.
class SharedSegment {
 public:
  /// Both are null on failure. Both need `size` bytes of address space, for a moment.
  [[nodiscard]] static std::shared_ptr<const SharedSegment> create(std::uint64_t size);
  [[nodiscard]] static std::shared_ptr<const SharedSegment> attach(int id);

  SharedSegment(int id, std::uint64_t size, void* first_page)
      : id_(id), size_(size), first_page_(first_page) {}
  SharedSegment(const SharedSegment&) = delete;
  SharedSegment& operator=(const SharedSegment&) = delete;
  ~SharedSegment();

  [[nodiscard]] int id() const { return id_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  /// As mmap, at `address` unless that is null.
  [[nodiscard]] void* map(void* address, std::size_t size, std::uint64_t offset) const;
  void discard(std::uint64_t offset, std::size_t size) const;

 private:
  int id_;
  std::uint64_t size_;
  void* first_page_;  ///< Keeps the segment alive. Other mappings are cloned from it.
};

}  // namespace surefoot::os
