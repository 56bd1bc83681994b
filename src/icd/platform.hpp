#pragma once

#include <memory>
#include <span>

#include "icd/device.hpp"
#include "icd/handles.hpp"
#include "icd/offers.hpp"

namespace surefoot::icd {

/// An offer, shown as a platform with one device. Both live as long as the process.
struct Platform : Handled<cl_platform_id> {
  explicit Platform(Offer offer) : offer(std::move(offer)) {}

  const Offer offer;
  std::shared_ptr<Device> device;
};

/// Best first. The first call looks for them.
std::span<const std::shared_ptr<Platform>> platforms();

/// The first device of a type on `platform`, or if that is null, on any platform. Refuses with
/// CL_DEVICE_NOT_FOUND if there is none.
std::shared_ptr<Device> device_of_type(cl_platform_id platform, cl_device_type type);

}  // namespace surefoot::icd
