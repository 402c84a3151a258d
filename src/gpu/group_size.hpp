// How large the groups of a kernel may be, and which size runs best.
#pragma once

#include "src/gpu/launch.hpp"

namespace cruller::gpu {

// A group must fit the smallest subslice, and its payload the URB.
uint32_t max_group_size(const Kernel& kernel, const drm::Node& node);

// A group size that keeps the GPU's `hardware_threads` busy. It divides the range, unless smaller groups at
// the edge are faster, and the kernel allows them.
GroupSize choose_group_size(const Kernel& kernel, const Size3& global, uint32_t hardware_threads,
                            uint32_t max_items = kMaxGroupSize);

}  // namespace cruller::gpu
