#include "icd/sampler.hpp"

#include <map>

#include "hal/image_names.hpp"
#include "icd/answer.hpp"
#include "icd/dispatch.hpp"
#include "icd/image.hpp"

namespace surefoot::icd {
namespace {

Sampler checked_sampler(cl_ulong normalized, cl_ulong addressing, cl_ulong filter) {
  require(normalized <= CL_TRUE, CL_INVALID_VALUE, "{} is neither true nor false", normalized);
  require(addressing >= CL_ADDRESS_NONE && addressing <= CL_ADDRESS_MIRRORED_REPEAT,
          CL_INVALID_VALUE, "{:#x} is no addressing mode", addressing);
  require(filter == CL_FILTER_NEAREST || filter == CL_FILTER_LINEAR, CL_INVALID_VALUE,
          "{:#x} is no filter mode", filter);
  return {normalized == CL_TRUE, static_cast<Addressing>(addressing - CL_ADDRESS_NONE),
          static_cast<Filter>(filter - CL_FILTER_NEAREST)};
}

cl_sampler create_sampler(cl_context handle, cl_bool normalized, cl_addressing_mode addressing,
                          cl_filter_mode filter) {
  auto context = checked<Context>(handle);
  require_images(*context);
  const Sampler sampler = checked_sampler(normalized, addressing, filter);
  return create<SamplerObject>(std::move(context), sampler, std::vector<cl_sampler_properties>())
      ->handle();
}

cl_sampler create_sampler_with_properties(cl_context handle, const cl_sampler_properties* list) {
  auto context = checked<Context>(handle);
  require_images(*context);
  std::map<cl_sampler_properties, cl_sampler_properties> values;
  const cl_sampler_properties* next = list;
  for (; next != nullptr && next[0] != 0; next += 2) {
    require(next[0] >= CL_SAMPLER_NORMALIZED_COORDS && next[0] <= CL_SAMPLER_FILTER_MODE,
            CL_INVALID_VALUE, "{:#x} is no property of a sampler", next[0]);
    require(values.emplace(next[0], next[1]).second, CL_INVALID_VALUE,
            "the property {:#x} is given twice", next[0]);
  }
  values.insert({{CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE},
                 {CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP},
                 {CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST}});
  const Sampler sampler =
      checked_sampler(values[CL_SAMPLER_NORMALIZED_COORDS], values[CL_SAMPLER_ADDRESSING_MODE],
                      values[CL_SAMPLER_FILTER_MODE]);
  std::vector properties(list, list != nullptr ? next + 1 : next);
  return create<SamplerObject>(std::move(context), sampler, std::move(properties))->handle();
}

void get_sampler_info(cl_sampler handle, cl_sampler_info query, size_t capacity, void* value,
                      size_t* size) {
  const auto object = checked<SamplerObject>(handle);
  const Answer answer(capacity, value, size);
  switch (query) {
    case CL_SAMPLER_REFERENCE_COUNT:
      return answer.value<cl_uint>(object->references());
    case CL_SAMPLER_CONTEXT:
      return answer.value<cl_context>(object->context->handle());
    case CL_SAMPLER_NORMALIZED_COORDS:
      return answer.value<cl_bool>(object->sampler.normalized ? CL_TRUE : CL_FALSE);
    case CL_SAMPLER_ADDRESSING_MODE:
      return answer.value<cl_addressing_mode>(addressing_mode_of(object->sampler.addressing));
    case CL_SAMPLER_FILTER_MODE:
      return answer.value<cl_filter_mode>(filter_mode_of(object->sampler.filter));
    case CL_SAMPLER_PROPERTIES:
      return answer.bytes(std::as_bytes(std::span(object->properties)));
    default:
      refuse_query(query);
  }
}

}  // namespace

void add_sampler_calls(cl_icd_dispatch& table) {
  SUREFOOT_OFFER(table, clCreateSampler, create_sampler);
  SUREFOOT_OFFER(table, clCreateSamplerWithProperties, create_sampler_with_properties);
  SUREFOOT_OFFER(table, clRetainSampler, retain<cl_sampler>);
  SUREFOOT_OFFER(table, clReleaseSampler, release<cl_sampler>);
  SUREFOOT_OFFER(table, clGetSamplerInfo, get_sampler_info);
}

}  // namespace surefoot::icd
