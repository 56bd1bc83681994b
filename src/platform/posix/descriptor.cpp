#include "platform/descriptor.hpp"

#include <CL/cl.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "platform/cancellation.hpp"
#include "platform/posix/closed_descriptor.hpp"

namespace surefoot::os {
namespace {

std::atomic<bool> any_descriptor_lost{false};

}  // namespace

FileIdentity identity_of_descriptor(int fd) {
  struct stat status{};
  if (fstat(fd, &status) != 0) return {};
  return {status.st_dev, status.st_ino};
}

Descriptor::Descriptor(int fd) : fd_(fd) {
  constexpr int lowest_private = 10;
  if (fd < 0) return;
  file_ = identity_of_descriptor(fd);
  if (fd >= lowest_private) return;
  fd_ = fcntl(fd, F_DUPFD_CLOEXEC, lowest_private);
  close(fd);
  if (fd_ < 0) errno = EMFILE;
}

Descriptor::~Descriptor() {
  const DeferCancellation in_a_destructor;
  if (const int fd = get(); fd >= 0) close(fd);
}

int Descriptor::get() const {
  if (fd_ < 0 || identity_of_descriptor(fd_) == file_) return fd_;
  any_descriptor_lost = true;
  return -1;
}

bool program_closed_descriptors() {
  return any_descriptor_lost;
}

Error closed_descriptor_error() {
  return {Fault::caller, CL_OUT_OF_RESOURCES, "the program has closed Surefoot's file descriptors"};
}

}  // namespace surefoot::os
