// Samplers.
#include "src/core/sampler.hpp"

#include "src/api/call.hpp"

using namespace cruller::api;
using cruller::core::Context;
using cruller::core::Sampler;

namespace {

void set_sampler_property(Sampler& sampler, cl_sampler_properties name, cl_sampler_properties value) {
  const auto within = [&](cl_uint lowest, cl_uint highest) {
    require(value >= lowest && value <= highest, CL_INVALID_VALUE, "a sampler property has an unknown value");
    return static_cast<cl_uint>(value);
  };
  switch (name) {
    case CL_SAMPLER_NORMALIZED_COORDS: sampler.normalized = within(CL_FALSE, CL_TRUE); break;
    case CL_SAMPLER_ADDRESSING_MODE:
      sampler.addressing = within(CL_ADDRESS_NONE, CL_ADDRESS_MIRRORED_REPEAT);
      break;
    case CL_SAMPLER_FILTER_MODE: sampler.filter = within(CL_FILTER_NEAREST, CL_FILTER_LINEAR); break;
    default: fail(CL_INVALID_VALUE, "a sampler property is unknown");
  }
}

std::shared_ptr<Sampler> make_sampler(Context& context, const cl_sampler_properties* list) {
  auto sampler = std::make_shared<Sampler>();
  sampler->context = context.shared_from_this();
  sampler->properties = read_properties(
      list, CL_INVALID_VALUE, [&](auto name, auto value) { set_sampler_property(*sampler, name, value); });
  return sampler;
}

}  // namespace

cl_sampler clCreateSamplerWithProperties(cl_context handle, const cl_sampler_properties* properties,
                                         cl_int* error) {
  return create<Context>(handle, error,
                         [&](Context& context) { return make_sampler(context, properties)->retain(); });
}

cl_sampler clCreateSampler(cl_context handle, cl_bool normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int* error) {
  return create<Context>(handle, error, [&](Context& context) {
    const std::shared_ptr<Sampler> sampler = make_sampler(context, nullptr);
    set_sampler_property(*sampler, CL_SAMPLER_NORMALIZED_COORDS, normalized);
    set_sampler_property(*sampler, CL_SAMPLER_ADDRESSING_MODE, addressing);
    set_sampler_property(*sampler, CL_SAMPLER_FILTER_MODE, filter);
    return sampler->retain();
  });
}

cl_int clRetainSampler(cl_sampler handle) { return retain<Sampler>(handle); }

cl_int clReleaseSampler(cl_sampler handle) { return release<Sampler>(handle); }

cl_int clGetSamplerInfo(cl_sampler handle, cl_sampler_info name, size_t capacity, void* value, size_t* size) {
  return call<Sampler>(handle, [&](Sampler& sampler) {
    const Answer answer{capacity, value, size};
    switch (name) {
      case CL_SAMPLER_REFERENCE_COUNT: return answer.as<cl_uint>(sampler.references());
      case CL_SAMPLER_CONTEXT: return answer.as<cl_context>(sampler.context->handle());
      case CL_SAMPLER_NORMALIZED_COORDS: return answer.as<cl_bool>(sampler.normalized);
      case CL_SAMPLER_ADDRESSING_MODE: return answer.as<cl_addressing_mode>(sampler.addressing);
      case CL_SAMPLER_FILTER_MODE: return answer.as<cl_filter_mode>(sampler.filter);
      case CL_SAMPLER_PROPERTIES: return answer.list(sampler.properties);
      default: Answer::unknown();
    }
  });
}
