// The ioctls on GEM objects.
#include <cstring>

#include "sim/i915/file.hpp"

namespace cruller::sim::i915 {
namespace {

// A cookie for mmap is the object's handle, above room for any offset into it.
constexpr unsigned kCookieShift = 40;
constexpr uint64_t kMaxObjectBytes = uint64_t{1} << kCookieShift;

std::span<uint8_t> part_of(const Object& object, uint64_t offset, uint64_t bytes) {
  require(offset <= object.size() && bytes <= object.size() - offset);
  return {object.data() + offset, bytes};
}

}  // namespace

void File::count_allocation() {
  require(++node_.allocations != engine_.settings().inject.out_of_memory_at_allocation, ENOMEM);
}

void File::create(drm_i915_gem_create& argument) {
  require(argument.size != 0);
  require(argument.size <= kMaxObjectBytes, E2BIG);
  count_allocation();
  argument.size = (argument.size + gen::kPageBytes - 1) / gen::kPageBytes * gen::kPageBytes;
  argument.handle = objects_.add(std::make_shared<Object>(argument.size));
}

void File::create_from_user(drm_i915_gem_userptr& argument) {
  require((argument.flags & I915_USERPTR_UNSYNCHRONIZED) == 0, ENODEV);
  require((argument.flags & ~(I915_USERPTR_READ_ONLY | I915_USERPTR_PROBE)) == 0);
  require(argument.user_size != 0 && (argument.user_ptr | argument.user_size) % gen::kPageBytes == 0);
  require(argument.user_size <= kMaxObjectBytes, E2BIG);
  count_allocation();
  if ((argument.flags & I915_USERPTR_PROBE) != 0)
    Object(argument.user_ptr, argument.user_size, true).pin_pages();
  argument.handle = objects_.add(std::make_shared<Object>(argument.user_ptr, argument.user_size,
                                                          argument.flags & I915_USERPTR_READ_ONLY));
}

void File::close(drm_gem_close& argument) {
  const std::shared_ptr<Object> object = objects_.at(argument.handle);
  objects_.remove(argument.handle, EINVAL);
  // The kernel would keep the pages for the GPU. Here they go when the program frees them.
  if (object->is_user_memory()) wait(object->last_use);
}

void File::map(drm_i915_gem_mmap& argument) {
  require((argument.flags & ~uint64_t{I915_MMAP_WC}) == 0);
  argument.addr_ptr =
      reinterpret_cast<uint64_t>(objects_.at(argument.handle)->map(argument.offset, argument.size, nullptr));
}

void File::map_offset(drm_i915_gem_mmap_offset& argument) {
  require(argument.flags <= I915_MMAP_OFFSET_UC && argument.extensions == 0);
  const Object& object = *objects_.at(argument.handle);
  // The aperture's fences, which show a tiled object as linear, are not modelled.
  require(!object.is_user_memory() &&
              (argument.flags != I915_MMAP_OFFSET_GTT || object.tiling == I915_TILING_NONE),
          ENODEV);
  argument.offset = uint64_t{argument.handle} << kCookieShift;
}

void* File::mmap(void* place, uint64_t bytes, uint64_t cookie) {
  const std::lock_guard lock(mutex_);
  require(cookie % kMaxObjectBytes == 0);
  return objects_.at(cookie >> kCookieShift)->map(0, bytes, place);
}

void File::read(drm_i915_gem_pread& argument) {
  const std::shared_ptr<Object> object = objects_.at(argument.handle);
  const auto part = part_of(*object, argument.offset, argument.size);
  wait(object->last_write);
  std::ranges::copy(part, user_array<uint8_t>(argument.data_ptr, part.size()).begin());
}

void File::write(drm_i915_gem_pwrite& argument) {
  const std::shared_ptr<Object> object = objects_.at(argument.handle);
  const auto part = part_of(*object, argument.offset, argument.size);
  require(!object->is_read_only());
  wait(object->last_use);
  std::ranges::copy(user_array<const uint8_t>(argument.data_ptr, part.size()), part.begin());
}

void File::set_domain(drm_i915_gem_set_domain& argument) {
  constexpr uint32_t kCpuDomains = I915_GEM_DOMAIN_CPU | I915_GEM_DOMAIN_GTT | I915_GEM_DOMAIN_WC;
  require((argument.read_domains & ~kCpuDomains) == 0);
  require(argument.write_domain == 0 || argument.write_domain == argument.read_domains);
  Object& object = *objects_.at(argument.handle);
  object.pin_pages();
  wait(argument.write_domain != 0 ? object.last_use : object.last_write);
}

void File::finish_cpu_writes(drm_i915_gem_sw_finish& argument) { objects_.at(argument.handle); }

// The upper half has a bit for each class of engine that reads; the lower half names the one that writes.
void File::busy(drm_i915_gem_busy& argument) {
  const Object& object = *objects_.at(argument.handle);
  argument.busy = engine_.is_complete(object.last_write) ? 0 : I915_ENGINE_CLASS_RENDER + 1;
  if (argument.busy != 0 || !engine_.is_complete(object.last_use))
    argument.busy |= 0x10000 << I915_ENGINE_CLASS_RENDER;
}

void File::wait_for_object(drm_i915_gem_wait& argument) {
  require(argument.flags == 0);
  const auto start = std::chrono::steady_clock::now();
  const bool complete = wait(objects_.at(argument.bo_handle)->last_use, argument.timeout_ns);
  const std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
  if (argument.timeout_ns > 0)
    argument.timeout_ns = std::max<int64_t>(argument.timeout_ns - waited.count(), 0);
  require(complete, ETIME);
}

void File::advise(drm_i915_gem_madvise& argument) {
  require(argument.madv == I915_MADV_WILLNEED || argument.madv == I915_MADV_DONTNEED);
  objects_.at(argument.handle);
  argument.retained = 1;
}

void File::set_tiling(drm_i915_gem_set_tiling& argument) {
  Object& object = *objects_.at(argument.handle);
  require(!object.is_user_memory(), ENXIO);
  require(argument.tiling_mode <= I915_TILING_Y);
  if (argument.tiling_mode == I915_TILING_NONE) {
    argument.stride = 0;
  } else {
    const gen::Tiling tiling = argument.tiling_mode == I915_TILING_X ? gen::Tiling::X : gen::Tiling::Y;
    require(argument.stride != 0 && argument.stride <= 256 << 10 &&
            argument.stride % gen::tile_shape(tiling).row_bytes == 0);
  }
  object.tiling = argument.tiling_mode;
  argument.swizzle_mode = I915_BIT_6_SWIZZLE_NONE;
}

void File::get_tiling(drm_i915_gem_get_tiling& argument) {
  argument.tiling_mode = objects_.at(argument.handle)->tiling;
  argument.swizzle_mode = argument.phys_swizzle_mode = I915_BIT_6_SWIZZLE_NONE;
}

void File::set_caching(drm_i915_gem_caching& argument) {
  require(argument.caching <= I915_CACHING_DISPLAY);
  objects_.at(argument.handle)->caching = argument.caching;
}

void File::get_caching(drm_i915_gem_caching& argument) {
  argument.caching = objects_.at(argument.handle)->caching;
}

}  // namespace cruller::sim::i915
