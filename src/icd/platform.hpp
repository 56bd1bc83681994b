#pragma once

#include <memory>
#include <span>

#include "icd/device.hpp"
#include "icd/handles.hpp"
#include "icd/offers.hpp"

namespace surefoot::icd {

/// The devices of one driver, best first. All live as long as the process.
struct Platform : Handled<cl_platform_id> {
  [[nodiscard]] const Offer& first_offer() const { return devices.front()->offer; }

  Devices devices;
};

/// Best first. The first call looks for them.
std::span<const std::shared_ptr<Platform>> platforms();

/// The devices of a type on `platform`, or if that is null, on the first platform that has any.
/// Refuses with CL_DEVICE_NOT_FOUND if there is none.
Devices devices_of_type(cl_platform_id platform, cl_device_type type);

}  // namespace surefoot::icd
