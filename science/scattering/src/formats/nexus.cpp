// NXcanSAS, and other NXdata groups that hold intensities against q, such as `surefoot integrate`
// and pyFAI write. Each frame of a series is a data set.
#include <algorithm>

#include "formats/data_set.hpp"
#include "formats/hdf5_node.hpp"
#include "formats/headings.hpp"
#include "support/text.hpp"

namespace surefoot::scattering {
namespace {

/// An attribute that lists names, as an array or between commas or colons.
std::vector<std::string> names_in(const Hdf5Node& node,
                                  std::initializer_list<const char*> spellings) {
  std::vector<std::string> names;
  for (const char* attribute : spellings) {
    if (!names.empty()) break;
    for (std::string text : node.texts(attribute)) {
      std::ranges::replace(text, ':', ',');
      for (std::string& name : split(text, ',')) names.push_back(std::move(name));
    }
  }
  return names;
}

std::string unit_of(const Hdf5Node& dataset) {
  const std::string unit = dataset.text("units");
  return unit.empty() ? dataset.text("unit") : unit;
}

std::optional<Hdf5Node> first_dataset(const Hdf5Node& group,
                                      const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (auto found = group.dataset(name)) return found;
  }
  return std::nullopt;
}

/// One NXdata group.
class NexusData {
 public:
  /// Nothing unless the group has intensities against q or an angle.
  static std::optional<NexusData> find(const std::string& file, Hdf5Node group) {
    const std::string nexus_class = group.text("NX_class");
    const std::string cansas_class = group.text("canSAS_class");
    const bool is_cansas = cansas_class == "SASdata" || nexus_class == "SASdata";
    if (!is_cansas && (nexus_class != "NXdata" || !cansas_class.empty())) return std::nullopt;
    if (group.dataset("SpinEchoLength")) reject_sesans(file);
    std::string signal_name = group.text("signal");
    if (signal_name.empty()) signal_name = "I";
    auto signal = group.dataset(signal_name);
    if (!signal || signal->shape().empty()) return std::nullopt;

    std::vector<std::string> axes = names_in(group, {"I_axes", "axes"});
    if (std::ranges::count(axes, "chi") > 0) return std::nullopt;  // A cake.
    std::string axis_name = group.dataset("Qx") && group.dataset("Qy") ? "Qx"
                            : group.dataset("Q") || axes.empty()       ? "Q"
                                                                       : axes.back();
    auto axis = group.dataset(axis_name);
    if (!axis ||
        (!is_cansas && parse_label(axis_name + " " + unit_of(*axis)).role != Role::q &&
         !inverse_length_unit(unit_of(*axis)) && parse_label(unit_of(*axis)).role != Role::q)) {
      return std::nullopt;
    }
    return NexusData(file, std::move(group), std::move(signal_name), std::move(*signal),
                     std::move(axes), std::move(axis_name), std::move(*axis));
  }

  [[nodiscard]] std::size_t frames() const {
    std::size_t count = 1;
    for (std::size_t i = 0; i < leading_ && count > 0; ++i) {
      if (shape_[i] > most_data_points / count) group_.reject("it has over 2^24 frames");
      count *= shape_[i];
    }
    return count;
  }

  DataSet read(std::size_t frame) {
    frame_ = frame;
    set_[Role::intensity] = signal_.numbers(leading_, frame);
    set_.intensity_unit = unit_of(signal_);
    read_q();
    read_errors();
    read_resolution();
    if (const auto mask = first_dataset(group_, {group_.text("mask"), "Mask"}))
      set_[Role::mask] = per_point(*mask);
    return std::move(set_);
  }

 private:
  NexusData(const std::string& file, Hdf5Node group, std::string signal_name, Hdf5Node signal,
            std::vector<std::string> axes, std::string axis_name, Hdf5Node axis)
      : file_(file),
        group_(std::move(group)),
        signal_name_(std::move(signal_name)),
        signal_(std::move(signal)),
        axes_(std::move(axes)),
        axis_name_(std::move(axis_name)),
        axis_(std::move(axis)),
        shape_(signal_.shape()) {
    const Hdf5Node::Shape own = axis_.shape();
    const bool is_plane = axis_name_ == "Qx" || std::ranges::count(axes_, "Q") > 1;
    const std::size_t rank = std::min<std::size_t>(is_plane ? 2 : 1, shape_.size());
    leading_ = shape_.size() - rank;
    is_vector_ = axis_name_ == "Q" && own.size() == rank + 1 && (own[0] == 2 || own[0] == 3) &&
                 own != shape_;
  }

  /// The frame's values of a dataset that is shaped like the signal, or like one frame of it.
  [[nodiscard]] Column per_point(const Hdf5Node& dataset) {
    const Hdf5Node::Shape own = dataset.shape();
    if (own == shape_) return dataset.numbers(leading_, frame_);
    Column values = dataset.numbers();
    const std::size_t count = set_[Role::intensity].size();
    if (values.size() == 1) return Column(count, values[0]);
    if (values.size() != count) dataset.reject("its shape does not fit the intensities'");
    return values;
  }

  /// One component of a dataset that has qx, qy and perhaps qz along its first axis.
  [[nodiscard]] Column component(const Hdf5Node& dataset, std::size_t index) {
    const Hdf5Node::Shape own = dataset.shape();
    Column values = !own.empty() && own[0] > index ? dataset.numbers(1, index) : Column();
    if (values.size() != set_[Role::intensity].size())
      dataset.reject("its shape does not fit the intensities'");
    return values;
  }

  /// Qx or Qy, for each pixel or along one side of the detector.
  [[nodiscard]] Column coordinate(const std::string& name) {
    const Hdf5Node dataset = group_.dataset(name).value();
    if (dataset.shape().size() != 1 || shape_.size() < 2) return per_point(dataset);
    if (axes_.size() < 2 || std::ranges::count(axes_, name) != 1)
      dataset.reject("I_axes does not say along which axis it runs");
    const bool is_fast = axes_.back() == name;
    const Column side = dataset.numbers();
    if (side.size() != shape_.end()[is_fast ? -1 : -2])
      dataset.reject("its shape does not fit the intensities'");
    Column values(set_[Role::intensity].size());
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = side[is_fast ? i % shape_.back() : i / shape_.back()];
    return values;
  }

  /// From the unit of `dataset` to that of `reference`.
  static Column converted(Column values, const Hdf5Node& dataset, const Hdf5Node& reference) {
    const auto from = inverse_length_unit(unit_of(dataset));
    const auto to = inverse_length_unit(unit_of(reference));
    if (!from || !to) return values;
    for (double& value : values) value *= *from / *to;
    return values;
  }

  void read_q() {
    const std::string unit = unit_of(axis_);
    Label label = parse_label(unit);  // pyFAI's units name the quantity too.
    if (!label.axis) label = parse_label((angle_unit(unit) ? "2theta " : axis_name_ + " ") + unit);
    if (label.axis && (label.axis->quantity != AxisUnit::Quantity::q || !length_unit(unit))) {
      set_.unit = label.axis;
    } else if (!label.doubt.empty()) {
      set_.doubt = label.doubt;
    } else {
      set_q_unit(set_, file_, unit);
    }

    if (axis_name_ == "Qx") {
      set_[Role::q] = coordinate("Qx");
      set_[Role::qy] = converted(coordinate("Qy"), group_.dataset("Qy").value(), axis_);
    } else if (is_vector_) {
      set_[Role::q] = component(axis_, 0);
      set_[Role::qy] = component(axis_, 1);
    } else {
      set_[Role::q] = per_point(axis_);
    }
  }

  void read_errors() {
    std::vector<std::string> names = names_in(signal_, {"uncertainties", "uncertainty"});
    if (names.empty()) names = names_in(group_, {"I_uncertainties", "I_uncertainty"});
    names.insert(names.end(), {signal_name_ + "_errors", "errors", "Idev"});
    if (const auto errors = first_dataset(group_, names))
      set_[Role::error] = converted(per_point(*errors), *errors, signal_);
    const auto correlations = group_.dataset("correlations");
    if (!correlations) return;
    const Hdf5Node::Shape own = correlations->shape();
    if (own.size() != shape_.size() + 1 || !std::equal(shape_.begin(), shape_.end(), own.begin()))
      correlations->reject("its shape does not fit the intensities'");
    set_.correlations = correlations->numbers(leading_, frame_);
  }

  void read_resolution() {
    const auto read_into = [&](Role role, const std::vector<std::string>& names) {
      if (const auto dataset = first_dataset(group_, names))
        set_[role] = converted(per_point(*dataset), *dataset, axis_);
    };
    std::vector<std::string> names = names_in(axis_, {"resolutions"});
    if (set_[Role::qy].empty()) {
      read_into(Role::slit_length, {"dQl"});
      read_into(Role::slit_width, {"dQw"});
      std::erase_if(names, [](const std::string& name) { return name == "dQl" || name == "dQw"; });
      names.emplace_back("Qdev");
      return read_into(Role::dq, names);
    }
    // SasView, which writes these, means the sigmas along q and across it.
    if (is_vector_ && names.size() < 2)
      names.assign(2, names.empty() ? "Qdev" : std::string(names[0]));
    if (is_vector_ && names[0] == names[1]) {
      if (const auto both = group_.dataset(names[0])) {
        set_[Role::dq] = converted(component(*both, 0), *both, axis_);
        set_[Role::dq_across] = converted(component(*both, 1), *both, axis_);
        return;
      }
    }
    read_into(Role::dq, {names.size() == 2 ? names[0] : "", "Qxdev", "dQx"});
    read_into(Role::dq_across, {names.size() == 2 ? names[1] : "", "Qydev", "dQy"});
  }

  const std::string& file_;
  Hdf5Node group_;
  std::string signal_name_;
  Hdf5Node signal_;
  std::vector<std::string> axes_;
  std::string axis_name_;
  Hdf5Node axis_;
  Hdf5Node::Shape shape_;  ///< The signal's.
  std::size_t leading_;    ///< How many of its axes count frames.
  bool is_vector_;         ///< Whether Q holds qx and qy.
  std::size_t frame_ = 0;
  DataSet set_;
};

/// The notes that `surefoot integrate` stores.
std::vector<std::string> stored_settings(const Hdf5Node& root) {
  std::vector<std::string> lines;
  for (const std::string key :
       {"wavelength_m", "distance_m", "rotations_rad", "error_model", "dark"}) {
    if (const auto note = root.dataset("entry/process/parameters/" + key))
      lines.push_back(key + ": " + note->contents());
  }
  return lines;
}

}  // namespace

void read_nexus(const std::string& name, std::string_view image, const Choice& choice,
                const DataSetVisitor& visit) {
  const science::Hdf5Access access;
  const Hdf5Node root = Hdf5Node::open(name, image);
  const auto data_at = [&](const std::string& path) {
    auto group = root.child(path);
    return group ? NexusData::find(name, std::move(*group)) : std::nullopt;
  };
  std::vector<std::string> paths;
  std::vector<std::size_t> starts{0};  // The number of each group's first data set.
  for (const std::string& path : root.groups()) {
    const auto data = data_at(path);
    if (!data) continue;
    paths.push_back(path);
    starts.push_back(starts.back() + data->frames());
    if (starts.back() > most_data_points) root.reject("it has over 2^24 data sets");
  }
  if (starts.back() == 0) {
    root.reject(
        "it has no NXcanSAS or NXdata group of intensities against q alone; if it holds cakes or a "
        "detector's frames, `surefoot integrate` reduces the frames to curves");
  }

  const auto group_of = [&](std::size_t index) -> std::size_t {
    return std::ranges::upper_bound(starts, index) - starts.begin() - 1;
  };
  const auto title = [&](std::size_t index) {
    const std::size_t group = group_of(index);
    if (starts[group + 1] - starts[group] == 1) return paths[group];
    return paths[group] + "[" + std::to_string(index - starts[group]) + "]";
  };
  const std::vector<std::string> settings = stored_settings(root);
  for (auto [index, end] = choose_data_sets(name, starts.back(), title, choice); index < end;
       ++index) {
    const std::size_t group = group_of(index);
    auto data = data_at(paths[group]);
    if (!data) root.reject("it changed while it was being read");
    DataSet set = data->read(index - starts[group]);
    read_settings(set, settings);
    set.title = title(index);
    visit(std::move(set));
  }
}

}  // namespace surefoot::scattering
