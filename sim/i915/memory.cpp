// The ioctls on GEM objects.
#include <fcntl.h>

#include <cstring>

#include "gen/swizzle.hpp"
#include "sim/i915/file.hpp"

namespace cruller::sim::i915 {
namespace {

// A cookie for mmap is the object's handle and the path to it, above room for any offset into it.
constexpr uint64_t kPaths = 4;

constexpr std::array kTilings = {gen::Tiling::Linear, gen::Tiling::X, gen::Tiling::Y};  // By I915_TILING_*.

std::span<uint8_t> part_of(const Object& object, uint64_t offset, uint64_t bytes) {
  require(offset <= object.size() && bytes <= object.size() - offset);
  return {object.data() + offset, bytes};
}

uint32_t swizzle_mode(const Fence& fence) {
  if (!fence.swizzled || fence.tiling == gen::Tiling::Linear) return I915_BIT_6_SWIZZLE_NONE;
  return fence.tiling == gen::Tiling::X ? I915_BIT_6_SWIZZLE_9_10 : I915_BIT_6_SWIZZLE_9;
}

}  // namespace

void File::count_allocation() {
  require(++node_.allocations != engine_.settings().inject.out_of_memory_at_allocation, ENOMEM);
}

void File::create(drm_i915_gem_create& argument) {
  require(argument.size != 0);
  require(argument.size <= kMaxObjectBytes, E2BIG);
  count_allocation();
  node_.dma_bufs.forget_closed();
  argument.size = whole_pages(argument.size);
  argument.handle = objects_.add(std::make_shared<Object>(argument.size, engine_.device().has_llc));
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
  const std::shared_ptr<Object> object = objects_.remove(argument.handle, EINVAL);
  if (shared_handles_.erase(object.get()) != 0) node_.dma_bufs.forget_closed();
  // The kernel would keep the pages for the GPU. Here they go when the program frees them.
  if (object->is_user_memory()) wait(object->last_use);
}

void File::map(drm_i915_gem_mmap& argument) {
  require((argument.flags & ~uint64_t{I915_MMAP_WC}) == 0);
  Object& object = *objects_.at(argument.handle);
  require(!object.is_foreign, ENXIO);
  const Path path = argument.flags == 0 ? Path::Cached : Path::Uncached;
  argument.addr_ptr = reinterpret_cast<uint64_t>(object.map(path, argument.offset, argument.size, nullptr));
}

void File::map_offset(drm_i915_gem_mmap_offset& argument) {
  require(argument.flags <= I915_MMAP_OFFSET_UC && argument.extensions == 0);
  const Object& object = *objects_.at(argument.handle);
  const Path path = argument.flags == I915_MMAP_OFFSET_GTT  ? Path::Aperture
                    : argument.flags == I915_MMAP_OFFSET_WB ? Path::Cached
                                                            : Path::Uncached;
  require(!object.is_user_memory() && (!object.is_foreign || path == Path::Aperture), ENODEV);
  argument.offset = (argument.handle * kPaths + static_cast<uint64_t>(path)) * kMaxObjectBytes;
}

void* File::mmap(void* place, uint64_t bytes, uint64_t cookie) {
  const std::lock_guard lock(node_.mutex);
  require(cookie % kMaxObjectBytes == 0);
  const uint64_t name = cookie / kMaxObjectBytes;
  return objects_.at(name / kPaths)->map(static_cast<Path>(name % kPaths), 0, bytes, place);
}

void File::read(drm_i915_gem_pread& argument) {
  const std::shared_ptr<Object> object = objects_.at(argument.handle);
  const auto part = part_of(*object, argument.offset, argument.size);
  wait(object->last_write);
  object->flush_cpu_cache();
  std::ranges::copy(part, user_array<uint8_t>(argument.data_ptr, part.size()).begin());
}

void File::write(drm_i915_gem_pwrite& argument) {
  const std::shared_ptr<Object> object = objects_.at(argument.handle);
  const auto part = part_of(*object, argument.offset, argument.size);
  require(!object->is_read_only());
  wait(object->last_use);
  object->flush_cpu_cache();
  std::ranges::copy(user_array<const uint8_t>(argument.data_ptr, part.size()), part.begin());
  object->flush_cpu_cache();
}

void File::set_domain(drm_i915_gem_set_domain& argument) {
  constexpr uint32_t kCpuDomains = I915_GEM_DOMAIN_CPU | I915_GEM_DOMAIN_GTT | I915_GEM_DOMAIN_WC;
  require((argument.read_domains & ~kCpuDomains) == 0);
  require(argument.write_domain == 0 || argument.write_domain == argument.read_domains);
  const std::shared_ptr<Object> object = objects_.at(argument.handle);
  object->pin_pages();
  wait(argument.write_domain != 0 ? object->last_use : object->last_write);
  if (argument.read_domains == I915_GEM_DOMAIN_CPU) {
    object->enter_cpu_domain(argument.write_domain != 0);
  } else {
    object->flush_for_gpu();
  }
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
  const std::shared_ptr<Object> object = objects_.at(argument.bo_handle);
  const bool complete = wait(object->last_use, argument.timeout_ns);
  if (complete) object->update_aperture();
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
  const gen::Tiling tiling = kTilings[argument.tiling_mode];
  if (tiling == gen::Tiling::Linear) {
    argument.stride = 0;
  } else {
    require(argument.stride != 0 && argument.stride <= 256 << 10 &&
            argument.stride % gen::tile_shape(tiling).row_bytes == 0);
  }
  object.set_fence({tiling, argument.stride, gen::may_swizzle_tiles(engine_.device())});
  argument.swizzle_mode = swizzle_mode(object.fence());
}

void File::get_tiling(drm_i915_gem_get_tiling& argument) {
  const Fence fence = objects_.at(argument.handle)->fence();
  argument.tiling_mode = std::ranges::find(kTilings, fence.tiling) - kTilings.begin();
  argument.swizzle_mode = argument.phys_swizzle_mode = swizzle_mode(fence);
}

void File::set_caching(drm_i915_gem_caching& argument) {
  require(argument.caching <= I915_CACHING_DISPLAY);
  const std::shared_ptr<Object> object = objects_.at(argument.handle);
  if (argument.caching != object->caching()) wait(object->last_use);
  object->set_caching(argument.caching);
}

void File::get_caching(drm_i915_gem_caching& argument) {
  argument.caching = objects_.at(argument.handle)->caching();
}

void File::export_object(drm_prime_handle& argument) {
  require((argument.flags & ~(DRM_CLOEXEC | DRM_RDWR)) == 0);
  const std::shared_ptr<Object>& object = objects_.at(argument.handle);
  require(!object->is_user_memory());
  object->update_aperture();
  argument.fd = node_.dma_bufs.open(object, static_cast<int>(argument.flags));
  shared_handles_.emplace(object.get(), argument.handle);
}

// A file has one handle for an object, however often it imports it.
void File::import_object(drm_prime_handle& argument) {
  require(fcntl(argument.fd, F_GETFD) >= 0, EBADF);
  const DmaBufs::Entry* dma_buf = node_.dma_bufs.find(argument.fd);
  if (dma_buf == nullptr) throw Error(EINVAL);
  uint32_t& handle = shared_handles_[dma_buf->object.get()];
  if (handle == 0) handle = objects_.add(dma_buf->object);
  argument.handle = handle;
}

}  // namespace cruller::sim::i915
