#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace surefoot::scattering {

struct XmlElement {
  /// Empty if there is none.
  [[nodiscard]] std::string_view attribute(std::string_view key) const;

  std::string name;  ///< Without its namespace.
  std::vector<std::pair<std::string, std::string>> attributes;
  std::size_t line = 0;
  std::string text = {};  ///< After its last child, and cut short at 4 KiB.
};

/// An element and its ancestors, from the root on.
using XmlPath = std::span<const XmlElement>;

/// Calls `visit` at the end of each element. `encoding` is null for the document's own. Entities
/// and more than 64 levels are refused, and nothing outside the document is ever read.
void walk_xml(const std::string& name, std::string_view bytes, const char* encoding,
              const std::function<void(XmlPath)>& visit);

}  // namespace surefoot::scattering
