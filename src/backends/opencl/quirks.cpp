#include "backends/opencl/quirks.hpp"

#include <array>

namespace surefoot::driver {
namespace {

struct Row {
  std::string_view vendor;   ///< How the platform's vendor starts,
  std::string_view library;  ///< or how the library's path ends.
  bool Quirks::* quirk;
};

// Each row follows its evidence. docs/drivers.md also has the differences that need no row, because
// every driver is treated as if it had them.
constexpr std::array table{
    // Driver 580 on an H200: a queued launch takes 7.9 µs with an event and 6.5 without, and twice
    // as long on a timed queue.
    Row{.vendor = "NVIDIA", .quirk = &Quirks::costly_events},
    // The same: a launch is heard of after 12 µs by polling, and after 37 by a callback.
    Row{.vendor = "NVIDIA", .quirk = &Quirks::spins},
    // The same: clReleaseMemObject of 64 MB returned only when another queue's kernel had ended.
    Row{.vendor = "NVIDIA", .quirk = &Quirks::costly_release},
    // The same: 256 MB go up in 5 ms from such memory, and in 37 from any other. It need not be
    // mapped. Nor may it be: rusticl up to 24.0 keeps a copy, which a map writes over the original.
    Row{.vendor = "NVIDIA", .quirk = &Quirks::pins_host_pointers},
    // compute-runtime, finish.h: it waits only for the queue's own tasks. After a hang, enqueues
    // return CL_OUT_OF_RESOURCES, as for a full memory: getErrorCodeFromTaskCount.
    Row{.vendor = "Intel", .quirk = &Quirks::idle_finish_succeeds},
    // ROCm's CLR, cl_execute.cpp: clFinish has no way to fail on a valid queue.
    Row{.vendor = "Advanced Micro Devices", .quirk = &Quirks::idle_finish_succeeds},
    // rusticl, core/queue.rs: a flush returns the status of the queue's last event, if it has one.
    Row{.vendor = "Mesa", .quirk = &Quirks::idle_finish_succeeds},
    // Seen in PoCL 3.1 and 7.1, whose CPU devices pass an SVM pointer on as it is.
    Row{.vendor = "The pocl project", .quirk = &Quirks::cpu_takes_any_pointer},
    // Seen in Intel's GPU driver 22.43.
    Row{.library = "libigdrcl.so", .quirk = &Quirks::absent_means_out_of_memory},
};

}  // namespace

Quirks quirks_of_library(std::string_view path) {
  Quirks quirks;
  for (const Row& row : table) {
    if (!row.library.empty() && path.ends_with(row.library)) quirks.*row.quirk = true;
  }
  return quirks;
}

Quirks quirks_of(const DeviceInfo& device) {
  Quirks quirks;
  for (const Row& row : table) {
    if (!row.vendor.empty() && device.platform_vendor.starts_with(row.vendor)) {
      quirks.*row.quirk = true;
    }
  }
  return quirks;
}

}  // namespace surefoot::driver
