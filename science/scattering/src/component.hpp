#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "surefoot/scattering/model.hpp"

namespace surefoot::scattering {

/// Parameters such as sld1 to sld10, which a model file sees as one array.
struct ParameterArray {
  std::string name;
  std::size_t first;  ///< Among the component's own parameters, as is `count`.
  std::size_t size;
  std::optional<std::size_t> count;  ///< The parameter that says how many are in use.
};

/// One model file, or one set of host functions.
struct Component {
  ModelTable table;  ///< With only its own parameters.
  HostFunctions host = {};
  std::string source = {};
  std::string file_name = {};
  std::string folder = {};  ///< For its #includes.
  std::vector<ParameterArray> arrays = {};
  /// Expressions in C that a mesh point must meet. A comment after one stands for it in messages.
  std::vector<std::string> requirements = {};
  std::array<double, 3> default_angles = {60, 60, 60};
  bool needs_doubles = false;
  bool has_intensity = false;  ///< In place of the amplitude that its shape usually has.
  bool has_outer_volume = false;
  bool has_cross_diameter = false;
  bool has_sides = false;  ///< It is a uniform block.

  [[nodiscard]] bool is_on_host() const { return static_cast<bool>(host.value); }
  [[nodiscard]] bool has_amplitude() const {
    return table.shape != Shape::curve && table.shape != Shape::structure && !has_intensity;
  }
  [[nodiscard]] std::size_t angle_count() const {
    return table.shape == Shape::triaxial ? 3 : table.shape == Shape::axial ? 2 : 0;
  }
};

struct Factor {
  std::shared_ptr<const ModelState> model;  ///< It has no summands.
  std::size_t first;  ///< The place, in the whole model, of the first of its form's parameters.
};

struct Summand {
  std::optional<std::size_t> scale = {};
  std::vector<Factor> factors = {};
};

/// All places are indices into `table.parameters`.
struct ModelState {
  static constexpr std::size_t scale = 0;
  static constexpr std::size_t background = 1;
  /// The form's own parameters start here, and its angles follow them.
  static constexpr std::size_t first_of_form = 2;

  ModelTable table;
  std::shared_ptr<const Component> form;  ///< Or a structure factor that stands alone.
  std::shared_ptr<const Component> structure = {};
  std::vector<std::size_t> structure_places = {};
  bool form_has_volfraction = false;
  std::optional<std::size_t> beta_mode = {};
  std::optional<std::size_t> radius_mode = {};
  /// Only a sum or a product has any, and it has nothing else but its table.
  std::vector<Summand> summands = {};
};

/// Any model as a sum of products.
[[nodiscard]] std::vector<Summand> summands_of(const std::shared_ptr<const ModelState>& model);

/// The form factors and structure factors of all of them.
[[nodiscard]] std::vector<const Component*> components_of(const Model& model);

/// `scale` and `background`.
[[nodiscard]] std::vector<Parameter> level_parameters(bool of_structure);

/// Throws that the values meet not all of the component's requirements.
[[noreturn]] void reject_unmet(const Component& component);

[[nodiscard]] bool is_name_letter(char letter);

inline constexpr std::size_t largest_model_file = std::size_t{1} << 20;

/// Reads the table at the head of a model file, and looks for the functions that it promises.
[[nodiscard]] Component parse_model_file(const std::string& file_name, std::string_view bytes);

/// What is wrong with `parameter` as the next of a table that has `earlier`, if anything.
[[nodiscard]] std::optional<std::string> parameter_problem(const Parameter& parameter,
                                                           const std::vector<Parameter>& earlier);

}  // namespace surefoot::scattering
