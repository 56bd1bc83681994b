#pragma once

#include <map>
#include <vector>

#include "backends/opencl/opencl.hpp"
#include "hal/image.hpp"

namespace surefoot::driver {

/// The formats that the context's one device supports, less those whose pixels Surefoot cannot
/// lay out, such as a vendor's planar ones.
[[nodiscard]] std::vector<FormatSupport> query_image_formats(cl_context context);

/// Makes a driver's images and samplers.
class Images {
 public:
  /// `device` has its table of formats.
  Images(cl_context context, const DeviceInfo& device);

  /// An image with memory of its own, and with the widest access that its format allows.
  [[nodiscard]] Result<OwnedBuffer> create(const ImageShape& shape) const;
  /// An image in the memory of a buffer or of another image. Null if the driver cannot make that.
  [[nodiscard]] OwnedBuffer create_over(cl_mem memory, const ImageShape& shape) const;

  /// It lasts as long as this object.
  Result<cl_sampler> sampler(const Sampler& wanted);

 private:
  [[nodiscard]] Result<OwnedBuffer> make(const ImageShape& shape, cl_mem memory) const;
  [[nodiscard]] cl_mem_flags access_for(const ImageShape& shape) const;

  cl_context context_;
  std::vector<FormatSupport> formats_;
  bool has_2d_over_buffers_;
  bool predates_create_image_;
  std::map<Sampler, OwnedSampler> samplers_;
};

}  // namespace surefoot::driver
