#include "platform/descriptor.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace surefoot::os {

Descriptor::Descriptor(int fd) : fd_(fd) {
  constexpr int lowest_private = 10;
  if (fd < 0 || fd >= lowest_private) return;
  fd_ = fcntl(fd, F_DUPFD_CLOEXEC, lowest_private);
  close(fd);
}

Descriptor::~Descriptor() {
  if (fd_ >= 0) close(fd_);
}

}  // namespace surefoot::os
