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
  bool transfer(Transfer way) {
    return way.sized(name) && way.sized(image) && way.sized(choice) && way.plain(wants_each);
  }

  std::string name;
  std::string image;
  std::string choice;
  bool wants_each = false;
};

/// There is one for each data set, and a last one with none.
struct NexusReply {
  bool transfer(Transfer way) {
    for (Column& column : set.columns) {
      if (!way.sized(column)) return false;
    }
    return way.sized(error) && way.sized(set.correlations) && way.plain(set.unit) &&
           way.sized(set.doubt) && way.sized(set.intensity_unit) && way.plain(set.calibration) &&
           way.plain(set.is_counted) && way.plain(set.is_subtracted) && way.sized(set.title) &&
           way.plain(is_last);
  }

  DataSet set;
  bool is_last = false;
  std::string error = {};
};

void serve_nexus(os::Channel parent) {
  NexusRequest request;
  if (!request.transfer({parent, false})) return;
  os::limit_cpu_time(nexus_cpu_seconds);
  NexusReply reply{{}, true};
  try {
    read_nexus(request.name, request.image, request.wants_each ? Choice() : request.choice,
               [&](DataSet set) {
                 if (!NexusReply{std::move(set)}.transfer({parent, true})) std::_Exit(0);
               });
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

void read_nexus_guarded(const std::string& name, std::string_view image, const Choice& choice,
                        const DataSetVisitor& visit) {
  const auto helper =
      wants_nexus_helper ? os::HelperProcess::start(nexus_helper_argument) : nullptr;
  if (!helper) return read_nexus(name, image, choice, visit);
  NexusRequest request{name, std::string(image), choice.value_or(""), !choice};
  const bool is_sent = request.transfer({helper->channel(), true});
  for (NexusReply reply; is_sent && reply.transfer({helper->channel(), false}); reply = {}) {
    if (!reply.error.empty()) reject(reply.error);
    if (reply.is_last) return;
    visit(std::move(reply.set));
  }
  science::reject_file(name, helper->stop() ? "damaged: libhdf5 does not finish reading it"
                                            : "damaged: libhdf5 crashed while reading it");
}

}  // namespace surefoot::scattering
