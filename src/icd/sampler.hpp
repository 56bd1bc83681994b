#pragma once

#include <memory>
#include <vector>

#include "icd/context.hpp"

namespace surefoot::icd {

/// Launches carry a sampler by value, so no backend hears of this object.
struct SamplerObject : Handled<cl_sampler> {
  SamplerObject(std::shared_ptr<Context> context, Sampler sampler,
                std::vector<cl_sampler_properties> properties)
      : context(std::move(context)), sampler(sampler), properties(std::move(properties)) {}

  const std::shared_ptr<Context> context;
  const Sampler sampler;
  const std::vector<cl_sampler_properties> properties;  ///< As given, with the closing zero.
};

}  // namespace surefoot::icd
