#include "recovery/journal/image_needs.hpp"

#include <algorithm>
#include <array>

#include "support/error.hpp"

namespace surefoot {

ImageNeeds::Need& ImageNeeds::need_for(const ImageShape& shape) {
  Need& need = needs_.try_emplace({shape.type, shape.format}, Need{shape}).first->second;
  for (const auto side : {&ImageShape::width, &ImageShape::height, &ImageShape::depth}) {
    need.largest.*side = std::max(need.largest.*side, shape.*side);
  }
  return need;
}

void ImageNeeds::note(const Launch& launch) {
  for (const Argument& argument : launch.arguments) {
    const auto* image = std::get_if<ImageArgument>(&argument);
    if (image == nullptr) continue;
    constexpr std::array use_by_access{ImageUse::read_only, ImageUse::write_only,
                                       ImageUse::kernel_read_and_write};
    need_for(image->shape).uses |= FormatSupport::bit(
        image->shape.type, use_by_access.at(static_cast<std::size_t>(image->access)));
  }
}

std::optional<std::string> ImageNeeds::why_not_on(const DeviceInfo& device) const {
  const std::vector<FormatSupport> formats = image_formats(device);
  for (const auto& [kind, need] : needs_) {
    const auto& [type, format] = kind;
    const auto row = std::ranges::find(formats, format, &FormatSupport::format);
    if (row == formats.end() || (need.uses & ~row->uses) != 0) {
      return fmt::format("{} lacks a format of its images, of channel order {:#x} and type {:#x}",
                         device.name(), format.order, format.type);
    }
    if (!is_within_limits(device, need.largest)) {
      return fmt::format("{} cannot hold its images, of up to {} x {} x {} pixels", device.name(),
                         need.largest.width, need.largest.height, need.largest.depth);
    }
  }
  return std::nullopt;
}

}  // namespace surefoot
