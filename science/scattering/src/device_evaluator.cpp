#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

#include "assemblies.cl.hpp"
#include "chords.cl.hpp"
#include "evaluator.hpp"
#include "gauss.hpp"
#include "polynomials.cl.hpp"
#include "shapes.cl.hpp"
#include "special.cl.hpp"
#include "sum_mesh.cl.hpp"

namespace surefoot::scattering {
namespace {

/// The columns before the intensities in a row of sums. See sas_sum_moments.
enum Moment {
  weight_column,
  volume_column,
  outer_column,
  radius_column,
  rule_column,
  row_head = 16
};

std::size_t divided_up(std::size_t count, std::size_t size) {
  return (count + size - 1) / size;
}

std::string under_file_name(std::string name, std::string_view text) {
  std::ranges::replace_if(
      name, [](char c) { return c < ' ' || c > '~' || c == '"' || c == '\\' || c == '?'; }, '_');
  return "#line 1 \"" + name + "\"\n" + std::string(text) + "\n\n";
}

std::string parameters_source(const Component& component) {
  const std::vector<Parameter>& parameters = component.table.parameters;
  std::string members;
  std::string loads;
  for (std::size_t i = 0; i < parameters.size();) {
    const auto array = std::ranges::find(component.arrays, i, &ParameterArray::first);
    const bool is_array = array != component.arrays.end();
    members += is_array ? "  global const real* " + array->name + ";\n"
                        : "  real " + parameters[i].name + ";\n";
    loads += (is_array ? "&values[" : "values[") + std::to_string(i) + "], ";
    i += is_array ? array->size : 1;
  }
  return "typedef struct {\n" + members + "  real sas_end;\n} Parameters;\n" +
         "Parameters sas_parameters(global const real* values) {\n  const Parameters p = {" +
         loads + "0};\n  return p;\n}";
}

std::string requirements_source(const Component& component) {
  std::string all = "true";
  for (const std::string& each : component.requirements) all += " && (" + each + "\n)";
  return "bool sas_is_valid(Parameters p) { return " + all + "; }";
}

Program build_model(const Context& context, const Component& component, bool oriented,
                    Precision precision) {
  const ModelTable& table = component.table;
  BuildOptions options{
      .defines = {{"SAS_CURVE", table.shape == Shape::curve},
                  {"SAS_SPHERICAL", table.shape == Shape::spherical},
                  {"SAS_AXIAL", table.shape == Shape::axial},
                  {"SAS_TRIAXIAL", table.shape == Shape::triaxial},
                  {"SAS_STRUCTURE", table.shape == Shape::structure},
                  {"SAS_SIDES", component.has_sides && table.shape == Shape::triaxial},
                  {"SAS_INTENSITY", component.has_intensity},
                  {"SAS_ORIENTED", oriented},
                  {"SAS_OUTER_VOLUME", component.has_outer_volume},
                  {"SAS_CROSS_DIAMETER", component.has_cross_diameter},
                  {"SAS_RADIUS_MODES", table.radius_modes.size()},
                  {"SAS_POINT_LENGTH", Mesh::point_length(table.parameters.size(), oriented)},
                  {"SAS_MOST_DIRECTIONS", most_directions},
                  {"SAS_ROW_HEAD", static_cast<int>(row_head)}},
      .precision = precision};
  if (!component.folder.empty()) options.include_directories = {component.folder};
  return context.build(
      under_file_name("polynomials.cl", kernels::polynomials.text) +
          under_file_name("special.cl", kernels::special.text) +
          under_file_name("shapes.cl", kernels::shapes.text) +
          under_file_name("assemblies.cl", kernels::assemblies.text) +
          under_file_name("chords.cl", component.has_sides ? kernels::chords.text : "") +
          under_file_name("parameters", parameters_source(component)) +
          under_file_name(component.file_name, component.source) +
          under_file_name("needs", requirements_source(component)) +
          under_file_name("sum_mesh.cl", kernels::sum_mesh.text),
      options);
}

template <typename Real>
class DeviceEvaluator final : public Evaluator {
 public:
  DeviceEvaluator(const Context& context, const Component& component, bool oriented)
      : context_(context),
        program_(build_model(context, component, oriented, precision_of<Real>)),
        sum_mesh_(program_["sas_sum_mesh"]),
        fold_rows_(program_["sas_fold_rows"]),
        point_length_(Mesh::point_length(component.table.parameters.size(), oriented)),
        averaged_(!oriented && component.angle_count() > 0),
        device_(context.device()),
        largest_group_(std::bit_floor(sum_mesh_.max_group_size())) {
    if (averaged_) upload_rules(128);
  }

  void set_points(const Points& points) override {
    order_.resize(points.q.size());
    const bool is_cpu = device_.type == DeviceType::cpu;
    // A group averages with the rule of its largest q, so small groups waste least.
    const std::size_t narrow = is_cpu ? 16 : 32;
    const std::size_t group = averaged_ || order_.size() < 1024 ? narrow : 4 * narrow;
    group_ = std::min(group, largest_group_);
    width_ = divided_up(order_.size(), group_) * group_;
    items_to_fill_ = std::max(device_.compute_units, 1U) * (is_cpu ? 16 * group_ : 2048);
    upload_points(points);
  }

  Sums sum(const Mesh& mesh, SumRequest request) override {
    const std::size_t row_length = row_head + width_ * (request.amplitude ? 2 : 1);
    const std::size_t most_rows = std::max<std::size_t>(most_partial_sums / row_length, 1);
    std::vector<double> totals;
    mesh.visit(std::min(most_rows * longest_chunk, largest_batch),
               [&](std::span<const double> batch) {
                 staged_.assign(batch.begin(), batch.end());
                 reserve(mesh_, staged_.size());
                 mesh_.write(staged_);
                 std::vector<double> sums = sum_batch(request, row_length, most_rows);
                 if (const double needed = sums[rule_column];
                     needed > static_cast<double>(largest_rule_)) {
                   if (needed > most_polar_nodes) reject_reach();
                   upload_rules(static_cast<std::size_t>(needed));
                   sums = sum_batch(request, row_length, most_rows);
                 }
                 if (totals.empty()) {
                   totals = std::move(sums);
                 } else {
                   std::ranges::transform(totals, sums, totals.begin(), std::plus());
                 }
               });

    const auto in_given_order = [&](std::size_t first) {
      std::vector<double> values(order_.size());
      for (std::size_t i = 0; i < order_.size(); ++i) values[order_[i]] = totals[first + i];
      return values;
    };
    return {in_given_order(row_head),
            request.amplitude ? in_given_order(row_head + width_) : std::vector<double>(),
            totals[weight_column],
            totals[volume_column],
            totals[outer_column],
            totals[radius_column]};
  }

 private:
  /// An item adds up no more mesh points than this, which bounds its time and float's error.
  static constexpr std::size_t longest_chunk = 256;
  static constexpr std::size_t largest_batch = 32768;
  static constexpr std::size_t most_partial_sums = std::size_t{1} << 22;
  /// Reading this many sums costs less than a launch that would fold them.
  static constexpr std::size_t sums_worth_reading = 8192;

  void upload_points(const Points& points) {
    std::iota(order_.begin(), order_.end(), 0);
    if (averaged_) {
      std::ranges::stable_sort(order_, {}, [&](std::size_t i) { return points.q[i]; });
    }
    std::vector<Real> values;
    for (const std::vector<double>* column : {&points.q, &points.qy}) {
      for (std::size_t i = 0; i < width_ && !column->empty(); ++i) {
        values.push_back(static_cast<Real>((*column)[order_[std::min(i, order_.size() - 1)]]));
      }
    }
    for (std::size_t end = group_; end <= width_ && points.qy.empty(); end += group_) {
      values.push_back(Real{values[end - 1]});
    }
    reserve(qs_, values.size());
    qs_.write(values);
    if (!averaged_) return;
    for (Real& group_q : std::span(values).subspan(width_)) group_q *= 2;
    reserve(finer_qs_, values.size());
    finer_qs_.write(values);
  }

  void upload_rules(std::size_t nodes) {
    const std::size_t count = ladder_.rule(nodes).count;
    rules_ = context_.buffer(std::vector<Real>(ladder_.numbers().begin(), ladder_.numbers().end()));
    largest_rule_ = count;
  }

  void reserve(Buffer<Real>& buffer, std::size_t size) {
    if (buffer.size() < size) buffer = context_.buffer<Real>(size + size / 4);
  }

  /// One row of sums over the mesh points that are on the device.
  std::vector<double> sum_batch(SumRequest request, std::size_t row_length, std::size_t most_rows) {
    const auto word = [](std::size_t value) { return static_cast<std::uint32_t>(value); };
    // Few q values cannot fill a device. Rows share out the mesh first, and then the directions.
    const std::size_t points = staged_.size() / point_length_;
    const std::size_t wanted = std::min(divided_up(items_to_fill_, width_), most_rows);
    const std::size_t chunks =
        divided_up(points, std::min(divided_up(points, wanted), longest_chunk));
    const std::size_t slices = averaged_ ? std::clamp<std::size_t>(wanted / chunks, 1, 32) : 1;
    std::size_t rows = chunks * slices;
    reserve(partial_, rows * row_length);
    const Buffer<Real>& qs = averaged_ && request.finer ? finer_qs_ : qs_;
    sum_mesh_(Range(width_, rows).in_groups_of(group_, 1), qs, std::as_const(mesh_), word(points),
              std::as_const(rules_), word(largest_rule_), word(chunks), word(slices),
              std::int32_t{request.radius_mode}, partial_, word(row_length));

    const Buffer<Real>* result = &partial_;
    if (const std::size_t kept = divided_up(sums_worth_reading, row_length); rows > 2 * kept) {
      reserve(folded_, kept * row_length);
      fold_rows_(Range(row_length, kept).padded_to(group_, 1), partial_, word(rows),
                 word(row_length), folded_);
      rows = kept;
      result = &folded_;
    }
    fetched_.resize(rows * row_length);
    result->read_into(fetched_);

    std::vector<double> sums(row_length);
    double needed = 0;
    for (const Real* row = fetched_.data(); rows > 0; --rows, row += row_length) {
      for (std::size_t i = 0; i < row_length; ++i) sums[i] += row[i];
      needed = std::max<double>(needed, row[rule_column]);
    }
    sums[rule_column] = needed;
    return sums;
  }

  Context context_;
  Program program_;
  Kernel sum_mesh_;
  Kernel fold_rows_;
  std::size_t point_length_;
  bool averaged_;
  Device device_;
  std::size_t largest_group_;
  std::vector<std::size_t> order_;  ///< For each item, the index of its point.
  std::size_t group_ = 0;
  std::size_t width_ = 0;  ///< The points, padded to whole groups with copies of the last.
  std::size_t items_to_fill_ = 0;
  GaussLadder ladder_;
  std::size_t largest_rule_ = 0;
  Buffer<Real> qs_, finer_qs_, rules_, mesh_, partial_, folded_;
  std::vector<Real> staged_, fetched_;
};

}  // namespace

std::unique_ptr<Evaluator> make_device_evaluator(const Context& context, const Component& component,
                                                 bool oriented, Precision precision) {
  if (precision == Precision::float32 && !component.needs_doubles) {
    return std::make_unique<DeviceEvaluator<float>>(context, component, oriented);
  }
  return std::make_unique<DeviceEvaluator<double>>(context, component, oriented);
}

}  // namespace surefoot::scattering
