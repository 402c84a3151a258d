#pragma once

#include "src/core/context.hpp"
#include "src/gpu/surfaces.hpp"

namespace cruller::core {

class Sampler : public Object<Sampler, _cl_sampler, CL_INVALID_SAMPLER> {
 public:
  // As OpenCL C spells it.
  [[nodiscard]] uint32_t bits() const {
    return (normalized ? gpu::kSamplerNormalized : 0) |
           (addressing - CL_ADDRESS_NONE) << gpu::kSamplerAddressShift |
           (filter == CL_FILTER_LINEAR ? gpu::kSamplerLinear : gpu::kSamplerNearest);
  }

  std::shared_ptr<Context> context;
  std::vector<cl_sampler_properties> properties;
  cl_bool normalized = CL_TRUE;
  cl_addressing_mode addressing = CL_ADDRESS_CLAMP;
  cl_filter_mode filter = CL_FILTER_NEAREST;
};

}  // namespace cruller::core
