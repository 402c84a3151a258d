#include "src/gpu/group_size.hpp"

#include <algorithm>
#include <bit>

namespace cruller::gpu {
namespace {

using Divisors = boost::container::small_vector<uint32_t, 32>;

// Those that a group can have, in rising order.
Divisors divisors_of(uint64_t size) {
  Divisors found{1};
  if (size == 0) return found;
  const auto multiply_in = [&](uint32_t prime) {
    const size_t known = found.size();
    for (uint32_t power = prime; power <= kMaxGroupSize && size % power == 0; power *= prime) {
      for (size_t i = 0; i < known; ++i) {
        if (found[i] * power <= kMaxGroupSize) found.push_back(found[i] * power);
      }
    }
    while (size % prime == 0) size /= prime;
  };
  for (uint32_t factor = 2; factor <= kMaxGroupSize && factor <= size; ++factor) {
    if (size % factor == 0) multiply_in(factor);
  }
  std::ranges::sort(found);
  return found;
}

// With ragged edges, powers of two are worth trying too.
Divisors sizes_along(uint64_t size, bool may_be_ragged) {
  Divisors found = divisors_of(size);
  if (!may_be_ragged) return found;
  for (uint32_t power = 2; power <= kMaxGroupSize && power < size; power *= 2) {
    if (size % power != 0) found.push_back(power);
  }
  std::ranges::sort(found);
  return found;
}

// What is left of a group size's merit by the smaller groups at the edges, each of which costs a walker.
double evenness(const GroupSize& group, const Size3& global) {
  double kept = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    if (global[axis] % group[axis] == 0) continue;
    kept *= 0.85 * static_cast<double>(global[axis]) /
            static_cast<double>(drm::align_up(global[axis], group[axis]));
  }
  return kept;
}

// Higher is better. Idle lanes weigh most, then idle subslices, then scattered accesses.
double merit(const Kernel& kernel, const GroupSize& group, uint64_t items, uint32_t hardware_threads) {
  const uint32_t lanes = kernel.simd_width;
  const uint32_t size = group[0] * group[1] * group[2];
  const auto threads = static_cast<double>(divide_up(size, lanes));
  double score = size / (threads * lanes);

  const bool shares = kernel.uses_barrier || kernel.local_bytes != 0;
  const double spread = static_cast<double>(items) / lanes / hardware_threads;
  // A subslice has few barriers and little SLM, so kernels that use them want large groups.
  const double wanted_threads =
      shares ? static_cast<double>(kMaxGroupSize) / lanes : std::clamp(spread * 8, 1.0, 8.0);
  score *= 0.8 + 0.2 * std::min(threads / wanted_threads, wanted_threads / threads);

  // Buffers want a thread's lanes in one row. Images are tiled, and want squares.
  const bool has_images = std::ranges::any_of(kernel.signature.arguments, [](const Argument& argument) {
    return argument.kind == ArgumentKind::Image;
  });
  const double row = std::min(group[0], lanes) / static_cast<double>(lanes);
  const double squareness = std::min({group[0], group[1], 8U}) / 8.0;
  return score * (has_images ? 0.85 + 0.05 * row + 0.1 * squareness : 0.7 + 0.3 * row);
}

// How many registers of payload a group can have, where that is loaded as CURBE: the URB less the interface
// descriptors (Beignet's intel_gpgpu.c).
uint32_t max_curbe_registers(const gen::Device& hardware) {
  return hardware.generation == gen::Generation::Gen7 && hardware.subslices() == 1 ? 992 : 2016;
}

}  // namespace

uint32_t max_group_size(const Kernel& kernel, const drm::Node& node) {
  const gen::Device& hardware = node.hardware();
  uint32_t threads = std::min(node.smallest_subslice() * hardware.threads_per_eu, gen::kMaxThreadsPerGroup);
  if (!hardware.has_indirect_payload) {
    const uint32_t each = payload_shape(hardware, kernel).per_thread_bytes / gen::kRegisterBytes;
    threads = std::min(threads, max_curbe_registers(hardware) / each);
  }
  // Programs often halve this number until it divides their range.
  return std::min(std::bit_floor(threads) * kernel.simd_width, kMaxGroupSize);
}

GroupSize choose_group_size(const Kernel& kernel, const Size3& global, uint32_t hardware_threads,
                            uint32_t max_items) {
  const bool may_be_ragged = !kernel.signature.uniform_groups;
  const Divisors along_x = sizes_along(global[0], may_be_ragged);
  const Divisors along_y = sizes_along(global[1], may_be_ragged);
  const Divisors along_z = divisors_of(global[2]);
  GroupSize best{1, 1, 1};
  double best_merit = 0;
  for (const uint32_t z : along_z) {
    for (const uint32_t y : along_y) {
      for (const uint32_t x : along_x) {
        if (x * y * z > max_items) break;
        const double candidate =
            merit(kernel, {x, y, z}, volume(global), hardware_threads) * evenness({x, y, z}, global);
        if (candidate <= best_merit) continue;
        best = {x, y, z};
        best_merit = candidate;
      }
    }
  }
  return best;
}

}  // namespace cruller::gpu
