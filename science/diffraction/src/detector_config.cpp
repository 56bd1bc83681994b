#include "detector_config.hpp"

#include <nlohmann/json.hpp>

#include "checks.hpp"
#include "common/suggest.hpp"
#include "support/text.hpp"

namespace surefoot::diffraction {

namespace {

Shape two_sizes(const std::string& key, const nlohmann::json& value) {
  if (!value.is_array() || value.size() != 2 || !value[0].is_number_unsigned() ||
      !value[1].is_number_unsigned()) {
    refuse(key + " is not a list of two sizes");
  }
  return {value[0].get<std::size_t>(), value[1].get<std::size_t>()};
}

}  // namespace

DetectorConfig parse_detector_config(std::string_view json) {
  const auto fields = nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  if (!fields.is_object()) {
    refuse("Detector_config is not a JSON object: " + science::in_quotes(json));
  }
  DetectorConfig config;
  for (auto field = fields.begin(); field != fields.end(); ++field) {
    const std::string key = lower_case(field.key());
    const nlohmann::json& value = field.value();
    if (value.is_null()) continue;
    const std::string text = value.is_string() ? value.get<std::string>() : "";
    if (key == "pixel1" || key == "pixel2") {
      if (!value.is_number()) refuse(key + " is not a number");
      (key == "pixel1" ? config.pixel1 : config.pixel2) = value.get<double>();
    } else if (key == "max_shape") {
      config.shape = two_sizes(key, value);
    } else if (key == "module_size") {
      config.module_size = two_sizes(key, value);
    } else if (key == "binning") {
      config.binning = two_sizes(key, value.is_number() ? nlohmann::json{value, value} : value);
    } else if (key == "orientation") {
      if (!value.is_number_unsigned() || value.get<std::size_t>() > 4) {
        refuse("the orientation is not 1, 2, 3 or 4");
      }
      // 0 stands for "unspecified".
      if (value.get<int>() != 0) config.orientation = static_cast<Orientation>(value.get<int>());
    } else if (key == "splinefile" && !text.empty() && lower_case(text) != "none") {
      config.spline_file = text;
    } else if (key == "x_offset_file" || key == "y_offset_file" || key == "filename") {
      refuse("the pixel positions in " + science::in_quotes(text) +
             " are not supported: only named detectors, regular grids and splines are");
    }
  }
  return config;
}

}  // namespace surefoot::diffraction
