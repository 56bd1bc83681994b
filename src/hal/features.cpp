#include "hal/features.hpp"

#include <CL/cl.h>

#include "support/text.hpp"

namespace surefoot {

std::vector<std::string> macros_of(const FeatureRow& row) {
  std::vector<std::string> names = split(row.other_macros, ' ');
  names.emplace(names.begin(), row.macro);
  return names;
}

Features Features::of(const DeviceInfo& device) {
  Features features;
  for (const FeatureRow& row : feature_table) {
    const bool is_claimed = row.query != 0 ? device.get<cl_bool>(row.query) != CL_FALSE
                                           : device.has_extension(row.macro);
    if (row.supported && is_claimed) features.bits_ |= bit(row.feature);
  }
  return features;
}

Features Features::of_engine() {
  Features features;
  for (const FeatureRow& row : feature_table) {
    if (row.supported) features.bits_ |= bit(row.feature);
  }
  return features;
}

std::vector<std::string_view> Features::extensions() const {
  std::vector<std::string_view> names;
  for (const FeatureRow& row : feature_table) {
    if (has(row.feature) && row.query == 0) names.push_back(row.macro);
  }
  return names;
}

std::string Features::extension_list() const {
  std::string list;
  for (const std::string_view name : extensions())
    list.append(list.empty() ? "" : " ").append(name);
  return list;
}

}  // namespace surefoot
