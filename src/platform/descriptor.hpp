#pragma once

#include <utility>

namespace surefoot::os {

/// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  /// Takes `fd`, which may be -1. A program may have closed its standard streams, so a low number
  /// is exchanged for one that cannot be mistaken for those, or for one that a worker inherits.
  explicit Descriptor(int fd);
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return fd_ >= 0; }
  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_ = -1;
};

}  // namespace surefoot::os
