#include <algorithm>
#include <filesystem>
#include <map>

#include "checks.hpp"
#include "common/files.hpp"
#include "common/numbers.hpp"
#include "common/suggest.hpp"
#include "common/text.hpp"
#include "detector_config.hpp"
#include "detectors.hpp"
#include "surefoot/diffraction/geometry.hpp"

namespace surefoot::diffraction {
namespace {

/// The "Key: value" lines of a PONI file. pyFAI appends each new calibration, so the last wins.
class PoniLines {
 public:
  explicit PoniLines(std::string_view text) {
    for (std::size_t number = 1; !text.empty(); ++number) {
      std::string_view line = trimmed(science::take_line(text));
      if (line.starts_with('#') || line.find(':') == std::string_view::npos) continue;
      const std::string key = lower_case(trimmed(science::take_until(line, ":")));
      lines_[key] = {trimmed(line), number};
    }
  }

  /// Python's None counts as absent.
  [[nodiscard]] std::optional<std::string_view> text(const std::string& key) const {
    const auto found = lines_.find(lower_case(key));
    if (found == lines_.end() || lower_case(found->second.text) == "none") return std::nullopt;
    return found->second.text;
  }

  [[nodiscard]] std::optional<double> number(const std::string& key) const {
    auto value = text(key);
    if (!value) return std::nullopt;
    const std::string_view digits = trimmed(science::take_until(*value, "#"));
    if (const auto parsed = science::parse_number(digits)) return parsed;
    refuse("line " + std::to_string(lines_.at(lower_case(key)).number) + ": " + key + " is " +
           science::in_quotes(digits) + ", which is not a number" +
           (digits.find(',') != std::string_view::npos ? "; use a decimal point" : ""));
  }

  [[nodiscard]] double required(const std::string& key) const {
    if (const auto value = number(key)) return *value;
    refuse("it has no line '" + key + ": ...', which a PONI file needs");
  }

 private:
  struct Line {
    std::string_view text;
    std::size_t number;
  };
  std::map<std::string, Line> lines_;
};

DetectorConfig detector_config(const PoniLines& lines) {
  if (const auto json = lines.text("Detector_config")) return parse_detector_config(*json);
  DetectorConfig config;
  config.pixel1 = lines.number("PixelSize1");
  config.pixel2 = lines.number("PixelSize2");
  if (const auto spline = lines.text("SplineFile"); spline && !spline->empty()) {
    config.spline_file = *spline;
  }
  return config;
}

/// A PONI file holds the spline's path on the machine that calibrated, so it is sought nearby too.
std::filesystem::path find_spline(const std::string& name, const std::filesystem::path& folder) {
  const std::string last_part = name.substr(name.find_last_of("/\\") + 1);
  for (const auto& path : {folder / name, std::filesystem::path(name), folder / last_part}) {
    if (std::error_code missing; is_regular_file(path, missing)) return path;
  }
  refuse("the distortion spline " + science::in_quotes(last_part) +
         " is not where it says: put it in the same folder as this file");
}

/// The spline gives the shape and the pixel sizes, and the name only what is to be masked.
Detector with_spline(const Detector& named, const std::filesystem::path& path) {
  if (grid_of(named) != nullptr) refuse("a spline cannot apply to " + named.name + "'s pixels");
  DetectorModel model = *read_spline(path).model;
  if (named.name == "FReLoN") model.outline = DetectorModel::Outline::spline_region;
  if (named.model && named.model->outline == DetectorModel::Outline::disc) {
    model.outline = DetectorModel::Outline::disc;
  }
  Detector detector = detector_of(named.name, std::move(model));
  detector.modules = named.modules;
  detector.dummy = named.dummy;
  return detector;
}

Detector poni_detector(const PoniLines& lines, const std::filesystem::path& folder) {
  const DetectorConfig config = detector_config(lines);
  const std::string_view name = lines.text("Detector").value_or("Detector");
  Detector detector = lower_case(name) == "detector" ? Detector{} : named_detector(name);
  if (config.spline_file) {
    detector = with_spline(detector, find_spline(*config.spline_file, folder));
  } else if (!detector.model && (!config.pixel1 || !config.pixel2)) {
    refuse(
        "it lacks the pixel sizes: pixel1 and pixel2 in Detector_config, or in version 1 "
        "PixelSize1 and PixelSize2");
  } else if (!detector.model || (config.shape && config.shape != detector.shape)) {
    detector.pixel1 = config.pixel1.value_or(detector.pixel1);
    detector.pixel2 = config.pixel2.value_or(detector.pixel2);
    detector.shape = config.shape;
  } else {
    set_calibrated_pixels(detector, config.pixel1.value_or(detector.pixel1),
                          config.pixel2.value_or(detector.pixel2));
  }
  if (config.module_size && detector.modules) detector.modules->size = *config.module_size;
  detector.orientation = config.orientation;
  if (const auto by = config.binning; by && detector.binning == Shape{1, 1}) {
    const Shape whole = detector.shape.value_or(*by);
    const bool has_shape = detector.shape.has_value();
    detector = detector.for_frames({whole.rows / std::max<std::size_t>(by->rows, 1),
                                    whole.columns / std::max<std::size_t>(by->columns, 1)},
                                   by);
    if (!has_shape) detector.shape.reset();
  }
  return detector;
}

Geometry poni_geometry(const PoniLines& lines, const std::filesystem::path& folder) {
  if (const double version = lines.number("poni_version").value_or(1); version < 1 || version > 3) {
    refuse("PONI version " + science::shortest(version) + " is not supported");
  }
  if (lower_case(lines.text("Parallax").value_or("false")) != "false") {
    refuse("parallax correction is not supported: calibrate without it");
  }
  Geometry geometry{.distance = lines.required("Distance"),
                    .poni1 = lines.required("Poni1"),
                    .poni2 = lines.required("Poni2"),
                    .rot1 = lines.required("Rot1"),
                    .rot2 = lines.required("Rot2"),
                    .rot3 = lines.required("Rot3"),
                    .wavelength = lines.number("Wavelength")};
  geometry.detector = poni_detector(lines, folder);
  geometry.check();
  return geometry;
}

}  // namespace

Geometry parse_poni(std::string_view text, const std::string& source) {
  const std::string plain = science::plain_text(source, text);
  try {
    return poni_geometry(PoniLines(plain), std::filesystem::path(source).parent_path());
  } catch (const Error& error) {
    science::reject_file(source, error.what());
  }
}

Geometry read_poni(const std::string& path) {
  return parse_poni(science::read_file(path, largest_poni_file), path);
}

}  // namespace surefoot::diffraction
