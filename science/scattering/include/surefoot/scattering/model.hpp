#pragma once

#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace surefoot::scattering {

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

struct Parameter {
  /// Sizes and angles may have dispersity. A choice is a whole number.
  enum class Kind { plain, size, angle, choice };

  std::string name;
  std::string unit = {};
  double default_value = 0;
  double lower = -unbounded;
  double upper = unbounded;
  Kind kind = Kind::plain;
  std::string description = {};
};

/// What a model computes.
enum class Shape {
  curve,      ///< An intensity that depends on |q| alone.
  spherical,  ///< An amplitude that depends on |q| alone.
  axial,      ///< The amplitude of a body of revolution about c. It gains theta and phi.
  triaxial,   ///< That of a body with three mirror planes. It gains theta, phi and psi.
  structure,  ///< S(q). Its first parameters are radius_effective and volfraction.
};

/// The head of a model file, as data.
struct ModelTable {
  std::string name;
  std::string description = {};
  Shape shape = Shape::curve;
  std::vector<Parameter> parameters = {};
  /// What radius_effective_mode 1, 2 and so on stand for.
  std::vector<std::string> radius_modes = {};
};

/// A scattering vector along a particle's axes. Where only its length matters, that is `c`; for an
/// axial shape, `b` is 0.
struct Direction {
  double a = 0;
  double b = 0;
  double c = 0;
};

/// A model that runs on the host, in double, on the calling thread. Each function has the meaning
/// that it has in a model file, and gets the values of the table's parameters in their order.
struct HostFunctions {
  using Values = std::span<const double>;

  /// The intensity, amplitude or structure factor, as the shape says.
  std::function<double(Direction q, Values)> value;
  std::function<double(Values)> volume = {};        ///< 1 if absent.
  std::function<double(Values)> outer_volume = {};  ///< `volume` if absent.
  std::function<double(Values)> diameter = {};      ///< For axial and triaxial shapes.
  std::function<double(int mode, Values)> effective_radius = {};
};

struct ModelState;

/// A form factor, a structure factor, P@S, or sums and products of those. It never changes, and
/// copies are cheap.
class Model {
 public:
  /// A built-in name, a model file's path (with a slash, or ending in .cl), or those joined by @, *
  /// and +, which bind in that order.
  explicit Model(std::string_view name);
  Model(const ModelTable& table, HostFunctions functions);
  /// P@S.
  Model(const Model& form, const Model& structure);
  Model(const Model&) = default;
  Model& operator=(const Model&) = default;

  [[nodiscard]] static Model from_file(const std::filesystem::path& path);
  /// The text of a model file. It is compiled only when a Calculator is made.
  [[nodiscard]] static Model from_source(const std::string& name, std::string_view text);

  /// The parameters of the parts begin with A_, B_ and so on, and each term of a sum has a scale.
  /// A sum cannot be a factor.
  [[nodiscard]] Model operator+(const Model& other) const;
  [[nodiscard]] Model operator*(const Model& other) const;

  /// With all parameters: scale, background, the model's own, the angles, and those of P@S.
  [[nodiscard]] const ModelTable& table() const;
  [[nodiscard]] const std::string& name() const { return table().name; }
  /// The model file's text. It is empty for joined models and for host functions.
  [[nodiscard]] std::string_view source() const;
  /// Whether a part of it says `precision double`.
  [[nodiscard]] bool needs_doubles() const;
  /// Those that it was read from.
  [[nodiscard]] std::vector<std::filesystem::path> files() const;

  /// Whether one is a copy of the other.
  bool operator==(const Model&) const = default;

  /// For the library's own use.
  [[nodiscard]] const std::shared_ptr<const ModelState>& state() const { return state_; }

 private:
  explicit Model(std::shared_ptr<const ModelState> state) : state_(std::move(state)) {}

  std::shared_ptr<const ModelState> state_;
};

[[nodiscard]] std::vector<std::string> built_in_models();

/// The words that model files use.
[[nodiscard]] std::string_view name_of(Shape shape);
[[nodiscard]] std::string_view name_of(Parameter::Kind kind);

}  // namespace surefoot::scattering
