// Reads an HDF5 file in a helper process, which answers one request and ends.
#include <atomic>
#include <cstdlib>

#include "common/files.hpp"
#include "formats/data_set.hpp"
#include "platform/helper_process.hpp"
#include "reject.hpp"

namespace surefoot::scattering {
namespace {

constexpr const char* nexus_helper_argument = "--read-nexus-for-parent";
constexpr int nexus_cpu_seconds = 20;

std::atomic<bool> wants_nexus_helper = false;

/// Moves values over a channel in one direction, so that one function lists them for both ends.
struct Transfer {
  template <typename T>
  [[nodiscard]] bool plain(T& value) const {
    static_assert(std::is_trivially_copyable_v<T>);
    return bytes(std::as_writable_bytes(std::span(&value, 1)));
  }

  template <typename Container>
  [[nodiscard]] bool sized(Container& values) const {
    std::size_t size = values.size();
    if (!plain(size) || size > largest_data_file / sizeof values[0]) return false;
    values.resize(size);
    return bytes(std::as_writable_bytes(std::span(values)));
  }

  [[nodiscard]] bool bytes(std::span<std::byte> all) const {
    return sends ? channel.send(all) : channel.receive(all);
  }

  os::Channel channel;
  bool sends;
};

struct NexusRequest {
  bool transfer(Transfer way) { return way.sized(name) && way.sized(image) && way.sized(choice); }

  std::string name;
  std::string image;
  std::string choice;
};

struct NexusReply {
  bool transfer(Transfer way) {
    for (Column& column : set.columns) {
      if (!way.sized(column)) return false;
    }
    return way.sized(error) && way.sized(set.correlations) && way.plain(set.unit) &&
           way.sized(set.doubt) && way.sized(set.intensity_unit) && way.plain(set.calibration) &&
           way.plain(set.is_counted);
  }

  std::string error;
  DataSet set;
};

void serve_nexus(os::Channel parent) {
  NexusRequest request;
  if (!request.transfer({parent, false})) return;
  os::limit_cpu_time(nexus_cpu_seconds);
  NexusReply reply;
  try {
    reply.set = read_nexus(request.name, request.image, request.choice);
  } catch (const Error& error) {
    reply.error = error.what();
  }
  reply.transfer({parent, true});
}

}  // namespace

void guard_against_hdf5(int argc, char** argv) {
  if (argc == 2 && std::string_view(argv[1]) == nexus_helper_argument) {
    serve_nexus(os::become_helper());
    std::_Exit(0);
  }
  wants_nexus_helper = true;
}

DataSet read_nexus_guarded(const std::string& name, std::string_view image,
                           const std::string& choice) {
  const auto helper =
      wants_nexus_helper ? os::HelperProcess::start(nexus_helper_argument) : nullptr;
  if (!helper) return read_nexus(name, image, choice);
  NexusRequest request{name, std::string(image), choice};
  NexusReply reply;
  if (!request.transfer({helper->channel(), true}) || !reply.transfer({helper->channel(), false})) {
    science::reject_file(name, helper->stop() ? "damaged: libhdf5 does not finish reading it"
                                              : "damaged: libhdf5 crashed while reading it");
  }
  if (!reply.error.empty()) reject(reply.error);
  return std::move(reply.set);
}

}  // namespace surefoot::scattering
