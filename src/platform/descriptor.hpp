#pragma once

#include <utility>

#include "platform/file_identity.hpp"

namespace surefoot::os {

/// Which file a descriptor refers to. Zeros if it is closed.
[[nodiscard]] FileIdentity identity_of_descriptor(int fd);

/// Owns a file descriptor. The program may close it and get the number again for a file of its
/// own, so the number is neither handed out nor closed once it refers to another file.
class Descriptor {
 public:
  Descriptor() = default;
  /// Takes `fd`, which may be -1. A program may have closed its standard streams, so a low number
  /// is exchanged for one that cannot be mistaken for those, or for one that a worker inherits.
  explicit Descriptor(int fd);
  Descriptor(Descriptor&& other) noexcept
      : fd_(std::exchange(other.fd_, -1)), file_(std::exchange(other.file_, {})) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    std::swap(file_, other.file_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return fd_ >= 0; }
  /// -1 if the program has closed it. This costs a system call. Do not keep the number.
  [[nodiscard]] int get() const;

 private:
  int fd_ = -1;
  FileIdentity file_;
};

/// Whether the program has been seen to close one of ours.
[[nodiscard]] bool program_closed_descriptors();

}  // namespace surefoot::os
