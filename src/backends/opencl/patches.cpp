#include "backends/opencl/patches.hpp"

#include <algorithm>

#include "hal/image_names.hpp"

namespace surefoot::driver {

std::vector<Patch> patches_of(const ImageShape& shape, const Layout& layout, const Extent& extent) {
  if (shape.type == ImageType::image1d_array && extent.rows == 1 && extent.slices > 1) {
    return patches_of(shape, {layout.offset, layout.slice_pitch}, {extent.width, extent.slices});
  }
  const std::uint64_t pixel = shape.format.pixel_size();
  if (layout.offset % pixel != 0 || extent.width % pixel != 0) return {};
  const auto [width, height, depth] = sides_of(shape);
  const std::uint64_t row = width * pixel;
  const std::uint64_t slice = row * height;
  const auto pixel_at = [&](std::uint64_t offset) {
    return std::array<std::size_t, 3>{offset % row / pixel, offset % slice / row, offset / slice};
  };

  if (!extent.is_one_row()) {
    const Patch box{pixel_at(layout.offset), {extent.width / pixel, extent.rows, extent.slices}};
    const bool is_box = (extent.rows == 1 || layout.row_pitch == row) &&
                        (extent.slices == 1 || layout.slice_pitch == slice) &&
                        box.origin[0] + box.region[0] <= width &&
                        box.origin[1] + box.region[1] <= height;
    return is_box ? std::vector{box} : std::vector<Patch>();
  }

  std::vector<Patch> patches;
  for (std::uint64_t done = 0; done < extent.width;) {
    Patch patch{.origin = pixel_at(layout.offset + done), .bytes_before = done};
    const std::uint64_t left = extent.width - done;
    if (patch.origin[0] != 0 || left < row) {
      patch.region = {std::min(left / pixel, width - patch.origin[0]), 1, 1};
    } else if (patch.origin[1] != 0 || left < slice) {
      patch.region = {width, std::min(left / row, height - patch.origin[1]), 1};
    } else {
      patch.region = {width, height, left / slice};
    }
    done += patch.region[0] * patch.region[1] * patch.region[2] * pixel;
    patches.push_back(patch);
  }
  return patches;
}

}  // namespace surefoot::driver
