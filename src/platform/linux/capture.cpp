#include "platform/capture.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "platform/resource_limits.hpp"
#include "support/log.hpp"

namespace surefoot::os {
namespace {

void redirect_stdout(const Descriptor& target) {
  std::fflush(stdout);
  dup2(target.get(), STDOUT_FILENO);
}

}  // namespace

Result<StdoutCapture> StdoutCapture::create() {
  Descriptor file(memfd_create("surefoot-stdout", MFD_CLOEXEC));
  Descriptor original(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  // Appending keeps the writes of several threads from overwriting each other.
  if (!file || !original || fcntl(file.get(), F_SETFL, O_APPEND) != 0) {
    return system_error("cannot capture stdout");
  }
  return StdoutCapture(std::move(file), std::move(original));
}

std::string StdoutCapture::during(const std::function<void()>& action, std::size_t limit) const {
  redirect_stdout(file_);
  action();
  redirect_stdout(original_);
  const off_t written = lseek(file_.get(), 0, SEEK_END);
  if (written <= 0) return {};
  if (const std::uint64_t most = std::min<std::uint64_t>(limit + 1, file_size_limit());
      static_cast<std::uint64_t>(written) >= most) {
    log(LogLevel::warn, "a launch's printf output was cut after {} bytes{}",
        std::min<std::uint64_t>(most, limit), most <= limit ? limit_behind(EFBIG) : "");
  }
  std::string text(std::min<std::size_t>(written, limit), '\0');
  text.resize(std::max<ssize_t>(pread(file_.get(), text.data(), text.size(), 0), 0));
  [[maybe_unused]] const int emptied = ftruncate(file_.get(), 0);
  return text;
}

}  // namespace surefoot::os
