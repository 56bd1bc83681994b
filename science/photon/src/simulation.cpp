#include "surefoot/photon/simulation.hpp"

#include <chrono>
#include <string_view>

#include "photon/src/checks.hpp"
#include "photon/src/sums.hpp"
#include "transport.cl.hpp"

namespace surefoot::photon {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr std::uint64_t largest_launch = std::uint64_t{1} << 30;
/// No device adds 2^40 full weights to one counter in this time.
constexpr std::chrono::seconds longest_uncollected{30};

template <typename T>
std::uint64_t hash_of(std::span<const T> values) {
  return std::hash<std::string_view>{}(
      {reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

}  // namespace

/// The kernel as built for one device, and the shape of its launches.
struct Tracer {
  Tracer(const Context& context, const Layout& layout)
      : device(context.device()),
        local_slots(slots_that_fit(layout)),
        kernel(context.build(kernels::transport, options(layout))["trace"]) {
    // A CPU runs a group on one thread, as one vector. Its groups are many more than its threads,
    // so that they end together.
    group_size = std::min<std::size_t>(is_cpu() ? std::max(device.vector_width, 8U) : 128,
                                       kernel.max_group_size());
    const std::size_t wanted = device.compute_units * (is_cpu() ? 8 : 2048 / group_size);
    groups = std::max<std::size_t>(wanted / table::COHORTS, 1) * table::COHORTS;
  }

  [[nodiscard]] bool is_cpu() const { return device.type == DeviceType::cpu; }
  [[nodiscard]] std::uint64_t items() const { return groups * group_size; }

  /// On a GPU, more would leave room for too few groups.
  [[nodiscard]] std::size_t slots_that_fit(const Layout& layout) const {
    const std::size_t slots = layout.setup.slots;
    return slots <= std::min<std::size_t>(device.local_memory / 16, is_cpu() ? 32'768 : 1024)
               ? slots
               : 0;
  }

  [[nodiscard]] BuildOptions options(const Layout& layout) const {
    const table::Setup& setup = layout.setup;
    int shapes = 0;
    for (const table::Body& body : layout.bodies) shapes |= body.shape;
    const int grid = !layout.grid         ? table::NO_GRID
                     : layout.grid->rings ? table::RING_GRID
                                          : table::BOX_GRID;
    return {.defines = {{"PLANES", layout.planes},
                        {"SOLIDS", layout.bodies.size()},
                        {"SHAPES", shapes},
                        {"SOLIDS_CROSS", layout.solids_cross},
                        {"MESHES_HAVE_PARTS", layout.meshes_have_parts},
                        {"IS_PENCIL", setup.source_radius == 0 && setup.source_versine == 0},
                        {"HAS_DEPTH_PROFILE", setup.depth_bins > 0},
                        {"HAS_JOINT_TALLIES", layout.profiles.joint},
                        {"GRID", grid},
                        {"LOCAL_COUNTERS", local_slots > 0},
                        {"WIDE_COUNTERS", is_cpu()}},
            .flags = "-cl-denorms-are-zero"};
  }

  Device device;
  std::size_t local_slots;
  Kernel kernel;
  std::size_t group_size;
  std::size_t groups;
};

class Simulation::State {
 public:
  State(const Context& context, const Scene& scene, std::uint64_t seed)
      : context_(context), layout_(scene), seed_(seed) {
    // The copies should stay in a GPU's cache, or be as many as a CPU's threads.
    constexpr std::size_t cached_cells = 2 << 20;
    const std::size_t most = tracer_.is_cpu() ? std::max(tracer_.device.compute_units, 1U) : 8;
    const std::size_t copies =
        std::clamp<std::size_t>(cached_cells / std::max<std::size_t>(layout_.cells(), 1), 1, most);
    setup_.grid_copies = static_cast<int>(copies);
    grids_ = context_.buffer<std::uint64_t>(layout_.cells() * copies);
  }

  void launch(std::uint64_t first, std::uint64_t count) {
    if (context_.device().id != tracer_.device.id) tracer_ = Tracer(context_, layout_);
    const auto started = SteadyClock::now();
    if (!uncollected_since_) uncollected_since_ = started;
    const std::size_t group = tracer_.group_size;
    const std::size_t needed = (count / (group * table::COHORTS) + 1) * table::COHORTS;
    tracer_
        .kernel(Range{std::min(tracer_.groups, needed) * group}.in_groups_of(group), setup_, seed_,
                first, static_cast<std::uint32_t>(count), media_, bodies_, nodes_, corners_,
                facets_, clearance_, totals_, grids_, Local<std::uint64_t>(tracer_.local_slots + 1))
        .wait();
    sums_.add_photons(first, count);

    const auto ended = SteadyClock::now();
    pace(count, std::chrono::duration<double>(ended - started).count());
    if (ended - *uncollected_since_ > longest_uncollected) collect();
  }

  [[nodiscard]] std::uint64_t next_batch() const { return batch_; }

  Sums& collect() {
    if (!uncollected_since_) return sums_;
    sums_.add_counters(totals_.read());
    totals_.fill(0);
    if (!grids_.empty()) {
      std::vector<std::uint64_t> cells(layout_.cells());
      for (std::size_t first = 0; first < grids_.size(); first += cells.size()) {
        grids_.read_into(cells, first);
        sums_.add_cells(cells);
      }
      grids_.fill(0);
    }
    uncollected_since_.reset();
    return sums_;
  }

  [[nodiscard]] std::uint64_t fingerprint() const {
    const std::array parts{
        seed_, hash_of<table::Setup>({&layout_.setup, 1}), hash_of<table::Medium>(layout_.media),
        hash_of<table::Body>(layout_.bodies), hash_of<table::Corners>(layout_.corners)};
    return hash_of<std::uint64_t>(parts);
  }

 private:
  /// A launch lasts as long as its longest path. So one that gives each work-item only a few
  /// photons may take longer, or long paths would shrink the batches to nothing.
  void pace(std::uint64_t count, double seconds) {
    const double rate = static_cast<double>(count) / std::max(seconds, 1e-6);
    const double wanted =
        std::max(0.25 * rate, std::min(2 * rate, 16.0 * static_cast<double>(tracer_.items())));
    const double most =
        std::min<double>(64.0 * static_cast<double>(std::max(count, batch_)), largest_launch);
    // A small launch is mostly overhead, so if it was quick it is no reason to shrink.
    const std::uint64_t least = seconds < 0.25 ? batch_ : std::uint64_t{table::COHORTS};
    batch_ = std::max(static_cast<std::uint64_t>(std::min(wanted, most)), least);
  }

  Context context_;
  Layout layout_;
  std::uint64_t seed_;
  table::Setup setup_ = layout_.setup;
  Tracer tracer_{context_, layout_};
  const Buffer<table::Medium> media_ = context_.buffer(layout_.media);
  const Buffer<table::Body> bodies_ = context_.buffer(layout_.bodies);
  const Buffer<table::Node> nodes_ = context_.buffer(layout_.nodes);
  const Buffer<table::Corners> corners_ = context_.buffer(layout_.corners);
  const Buffer<table::Facet> facets_ = context_.buffer(layout_.facets);
  const Buffer<std::uint8_t> clearance_ = context_.buffer(layout_.clearance);
  Buffer<std::uint64_t> totals_ =
      context_.buffer<std::uint64_t>(std::size_t{table::COHORTS} * setup_.slots);
  Buffer<std::uint64_t> grids_;
  Sums sums_{layout_};
  std::optional<SteadyClock::time_point> uncollected_since_;
  std::uint64_t batch_ = tracer_.items() / (tracer_.is_cpu() ? 4 : 1);
};

Simulation::Simulation(const Context& context, const Scene& scene, std::uint64_t seed)
    : state_(std::make_unique<State>(context, scene, seed)) {}
Simulation::Simulation(Simulation&&) noexcept = default;
Simulation& Simulation::operator=(Simulation&&) noexcept = default;
Simulation::~Simulation() = default;

void Simulation::trace(std::uint64_t first, std::uint64_t count) {
  if (count > ~first) refuse("", "photons are numbered up to 2^64 - 1");
  for (const std::uint64_t end = first + count; first < end;) {
    const std::uint64_t batch = std::min(end - first, next_batch());
    state_->launch(first, batch);
    first += batch;
  }
}

std::uint64_t Simulation::next_batch() const {
  return state_->next_batch();
}

std::span<std::uint64_t> Simulation::sums() {
  return state_->collect().raw();
}

std::uint64_t Simulation::fingerprint() const {
  return state_->fingerprint();
}

Result Simulation::result() {
  return state_->collect().result();
}

Result simulate(const Context& context, const Scene& scene, std::uint64_t photons,
                std::uint64_t seed, const std::function<bool(std::uint64_t)>& go_on) {
  Simulation simulation(context, scene, seed);
  for (std::uint64_t done = 0; done < photons;) {
    const std::uint64_t batch = std::min(photons - done, simulation.next_batch());
    simulation.trace(done, batch);
    done += batch;
    if (go_on && !go_on(done)) break;
  }
  return simulation.result();
}

}  // namespace surefoot::photon
