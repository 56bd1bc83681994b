// libFuzzer's entry point for the readers of every format but HDF5: ./dev fuzz-readers
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

#include "read_anything.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // libhdf5 parses those files, and is known not to survive every damage.
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (bytes.find("\x89HDF") != std::string_view::npos) return -1;

  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) != static_cast<ssize_t>(size)) {
    std::abort();
  }
  surefoot::testing::read_anything("/proc/self/fd/" + std::to_string(file));
  return 0;
}
