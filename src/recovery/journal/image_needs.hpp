#pragma once

#include <map>
#include <optional>
#include <string>

#include "hal/command.hpp"

namespace surefoot {

/// What a context's images have asked of a device so far. One that has lacked nothing yet is likely
/// to make more of the same, so images that are released still count.
class ImageNeeds {
 public:
  void note(const ImageShape& shape) { need_for(shape); }
  void note(const Launch& launch);

  /// Why the device could not hold one of the images, or pass it to a kernel as was done.
  [[nodiscard]] std::optional<std::string> why_not_on(const DeviceInfo& device) const;

 private:
  struct Need {
    ImageShape largest;      ///< Each side by itself.
    std::uint32_t uses = 0;  ///< As in `FormatSupport`.
  };

  Need& need_for(const ImageShape& shape);

  std::map<std::pair<ImageType, ImageFormat>, Need> needs_;
};

}  // namespace surefoot
