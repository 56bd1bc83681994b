#include "notes.hpp"

#include "checks.hpp"
#include "common/numbers.hpp"
#include "detectors.hpp"

namespace surefoot::diffraction {
namespace {

template <typename Choice>
std::string name_among(Choice choice, std::initializer_list<const char*> names) {
  const auto index = static_cast<std::size_t>(choice);
  if (index >= names.size()) refuse("an option has the unknown value " + std::to_string(index));
  return names.begin()[index];
}

}  // namespace

std::string to_string(Unit unit) {
  return name_among(unit, {"q_nm^-1", "q_A^-1", "2th_deg", "2th_rad", "r_mm"});
}

std::string to_string(Split split) {
  return name_among(split, {"no", "bbox", "full"});
}

std::string to_string(ErrorModel model) {
  return name_among(model, {"poisson", "azimuthal"});
}

Notes notes_on(const Geometry& geometry, Shape shape, const Options& options) {
  Notes notes;
  const auto note = [&](const char* name, const std::string& text) {
    notes.emplace_back(name, text);
  };
  const auto note_numbers = [&](const char* name, std::initializer_list<double> numbers) {
    std::string text;
    for (const double number : numbers)
      text += (text.empty() ? "" : " ") + science::shortest(number);
    note(name, text);
  };
  const Detector& detector = geometry.detector;
  note("detector", detector.name);
  note("shape", to_string(shape));
  note_numbers("pixel_m", {detector.pixel1, detector.pixel2});
  if (detector.binning != Shape{1, 1}) note("binning", to_string(detector.binning));
  if (detector.model && !detector.model->spline_file.empty()) {
    note("spline", detector.model->spline_file);
  }
  note("orientation", std::to_string(static_cast<int>(detector.orientation)));
  note_numbers("distance_m", {geometry.distance});
  note_numbers("poni_m", {geometry.poni1, geometry.poni2});
  note_numbers("rotations_rad", {geometry.rot1, geometry.rot2, geometry.rot3});
  if (geometry.wavelength) note_numbers("wavelength_m", {*geometry.wavelength});
  note("unit", to_string(options.unit));
  note("split", to_string(options.split));
  if (const auto range = options.radial_range) {
    note_numbers("radial_range", {range->low, range->high});
  }
  if (const auto range = options.azimuth_range) {
    note_numbers("azimuth_range_deg", {range->low, range->high});
  }
  if (options.exact) note("exact", "yes");
  note("marked_pixels", options.keep_marked ? "kept" : "left out");
  if (const auto dummy = options.dummy || options.keep_marked ? options.dummy : detector.dummy) {
    note_numbers("dummy_and_tolerance", {dummy->value, dummy->tolerance});
  }
  note("solid_angle", options.solid_angle ? "yes" : "no");
  if (options.polarization) note_numbers("polarization", {*options.polarization});
  note("error_model", to_string(options.error_model));
  return notes;
}

}  // namespace surefoot::diffraction
