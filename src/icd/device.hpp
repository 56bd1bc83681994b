#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "icd/handles.hpp"
#include "icd/offers.hpp"

namespace surefoot::icd {

/// The answers of a device that arguments are checked against.
struct Limits {
  explicit Limits(const DeviceInfo& device);

  std::uint64_t buffer_size;
  std::uint64_t buffer_alignment;
  std::uint64_t local_memory;
  std::uint64_t parameter_size;
  std::uint64_t group_size;
  std::array<std::uint64_t, 3> group_sides;
  std::uint64_t largest_index;  ///< What the device's size_t holds.
  std::uint64_t least_local_argument;
};

struct Device : Handled<cl_device_id> {
  /// `offer` has been cut down to what the ICD supports.
  Device(cl_platform_id platform, Offer offer)
      : platform(platform), offer(std::move(offer)), limits(this->offer.device) {}

  /// Whether a program that is built for one needs no questions asked of the other.
  [[nodiscard]] bool is_like(const Device& other) const;

  cl_platform_id platform;
  const Offer offer;
  const Limits limits;
};

using Devices = std::vector<std::shared_ptr<const Device>>;

}  // namespace surefoot::icd
