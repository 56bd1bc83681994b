#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fleet/fleet.hpp"

namespace surefoot::cli {

struct DeviceReport {
  fleet::Device device;
  std::string_view type;  ///< "gpu", "accelerator" or "cpu": what programs are told.
  bool listed = false;    ///< Whether programs are shown it, under the present settings.
};

/// A JSON list, in ASCII. Bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string to_json(const std::vector<DeviceReport>& reports);

}  // namespace surefoot::cli
