#include "src/drm/buffer.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <system_error>

namespace cruller::drm {
namespace {

constexpr uint64_t kCpuAddressLimit = uint64_t{1} << 47;
constexpr uint64_t kMaxSpareBytes = uint64_t{128} << 20;
constexpr size_t kMaxSpares = 128;

void* map(uint64_t size, int protection, int flags, int descriptor, uint64_t offset) {
  void* data = mmap(nullptr, size, protection, flags, descriptor, static_cast<off_t>(offset));
  if (data == MAP_FAILED) throw std::system_error(ENOMEM, std::generic_category(), "mapping a buffer");
  return data;
}

// An older kernel would take the call for MMAP_GTT, which has the same number, and map through the aperture.
bool has_mmap_offset(const Node& node) {
  constexpr int kVersionWithOffsets = 4;  // Mesa's intel_device_info.c.
  return parameter(node.descriptor(), I915_PARAM_MMAP_GTT_VERSION) >= kVersionWithOffsets;
}

void* map_object(const Node& node, uint32_t handle, uint64_t size, bool cached = true) {
  drm_i915_gem_mmap_offset cookie{
      .handle = handle, .flags = static_cast<uint64_t>(cached ? I915_MMAP_OFFSET_WB : I915_MMAP_OFFSET_WC)};
  if (has_mmap_offset(node) && node.try_call(DRM_IOCTL_I915_GEM_MMAP_OFFSET, &cookie) == 0) {
    return map(size, PROT_READ | PROT_WRITE, MAP_SHARED, node.descriptor(), cookie.offset);
  }
  drm_i915_gem_mmap mapping{.handle = handle, .size = size, .flags = cached ? 0U : I915_MMAP_WC};
  node.call(DRM_IOCTL_I915_GEM_MMAP, &mapping, "mapping a buffer");
  return reinterpret_cast<void*>(mapping.addr_ptr);
}

// Without a shared cache, the GPU sees what lies in the CPU's only if it is told to look.
void snoop(const Node& node, uint32_t handle) {
  drm_i915_gem_caching request{.handle = handle, .caching = I915_CACHING_CACHED};
  if (!node.hardware().has_llc)
    node.call(DRM_IOCTL_I915_GEM_SET_CACHING, &request, "making a buffer coherent");
}

bool is_coherent(const Node& node, uint32_t handle) {
  drm_i915_gem_caching query{.handle = handle};
  return node.try_call(DRM_IOCTL_I915_GEM_GET_CACHING, &query) == 0 && query.caching == I915_CACHING_CACHED;
}

// Eight sizes for each power of two, so that a spare often fits.
uint64_t rounded_size(uint64_t size) {
  const uint64_t step = size > kMaxSpareBytes ? 0 : std::bit_floor(size) / 8;
  return align_up(size, std::max<uint64_t>(step, gen::kPageBytes));
}

}  // namespace

void Buffer::relocate(uint64_t offset, const Buffer& target) {
  if (!target.movable) return;
  uint32_t delta = 0;
  std::memcpy(&delta, data + offset, sizeof delta);
  relocations.push_back({.target_handle = target.handle,
                         .delta = delta,
                         .offset = offset,
                         .presumed_offset = UINT64_MAX,
                         .read_domains = I915_GEM_DOMAIN_RENDER});
}

class Allocator::Object : public Buffer {
 public:
  Object(Allocator& allocator, uint64_t bytes, Placement where) : placement(where), allocator_(allocator) {
    size = bytes;
    movable = !allocator.node_.hardware().has_softpin;
  }
  Object(const Object&) = delete;
  ~Object() {
    drm_gem_close request{.handle = handle};
    if (handle && !inherited()) allocator_.node_.try_call(DRM_IOCTL_GEM_CLOSE, &request);
    if (mapping) munmap(mapping, size);
    if (address && address != reinterpret_cast<uint64_t>(mapping)) allocator_.addresses_.give_back(address);
  }

  [[nodiscard]] bool inherited() const { return forks_ != fork_count(); }

  // With a full address space, a mapping of our own reserves the same range for the GPU.
  void place() {
    if (movable) return;
    address = allocator_.shares_addresses_ && placement == Placement::Anywhere
                  ? reinterpret_cast<uint64_t>(mapping)
                  : allocator_.addresses_.take(size, placement);
  }

  Placement placement;
  void* mapping = nullptr;

 private:
  Allocator& allocator_;
  uint32_t forks_ = fork_count();
};

Allocator::Allocator(const Node& node)
    : node_(node),
      addresses_(node.address_space_bytes()),
      shares_addresses_(addresses_.bytes() >= kCpuAddressLimit) {
  spares_.reserve(kMaxSpares);
}

Allocator::~Allocator() { drop_spares(); }

std::shared_ptr<Buffer> Allocator::allocate(uint64_t size, Placement placement) {
  size = rounded_size(size);
  Owned object = reuse(size, placement);
  while (!object) {
    try {
      object = create(size, placement);
    } catch (const std::system_error&) {
      if (!drop_spares()) throw;
    }
  }
  return std::shared_ptr<Object>(object.release(), [this](Object* unused) { recycle(unused); });
}

std::shared_ptr<Buffer> Allocator::wrap(void* data, uint64_t size) {
  const auto start = reinterpret_cast<uint64_t>(data);
  const uint64_t first_page = start - start % gen::kPageBytes;
  auto object = std::make_shared<Object>(*this, align_up(start + size, gen::kPageBytes) - first_page,
                                         Placement::Anywhere);
  drm_i915_gem_userptr request{.user_ptr = first_page, .user_size = object->size};
  if (node_.try_call(DRM_IOCTL_I915_GEM_USERPTR, &request) != 0) return nullptr;
  object->handle = request.handle;
  // This makes the kernel pin the pages now: read-only ones would otherwise fail a whole batch.
  drm_i915_gem_set_domain probe{.handle = request.handle, .read_domains = I915_GEM_DOMAIN_CPU};
  if (node_.try_call(DRM_IOCTL_I915_GEM_SET_DOMAIN, &probe) != 0) return nullptr;
  object->data = reinterpret_cast<std::byte*>(first_page);
  // Two buffers may share a page, so the pages' own address will not do.
  if (shares_addresses_) {
    object->mapping = map(object->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  }
  object->place();
  return object;
}

std::shared_ptr<Buffer> Allocator::import(int dma_buf) {
  // The kernel gives every import the same handle and does not count them, so closing must not overlap this.
  std::unique_lock lock(imports_mutex_);
  drm_prime_handle request{.fd = dma_buf};
  auto fresh = std::make_unique<Object>(*this, 0, Placement::Anywhere);
  node_.call(DRM_IOCTL_PRIME_FD_TO_HANDLE, &request, "importing a dma-buf");
  const std::pair key(fork_count(), request.handle);
  if (!imports_.contains(key)) {
    fresh->handle = request.handle;
    fresh->imported = true;
    const off_t size = lseek(dma_buf, 0, SEEK_END);
    if (size <= 0) throw std::system_error(EINVAL, std::generic_category(), "finding the size of a dma-buf");
    fresh->size = size;
    try {
      fresh->mapping = map_object(node_, fresh->handle, size, is_coherent(node_, fresh->handle));
    } catch (const std::system_error&) {  // It is another device's memory, which only its exporter maps.
      void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, dma_buf, 0);
      if (data == MAP_FAILED)
        throw std::system_error(errno, std::generic_category(), "mapping a dma-buf to read and write it");
      fresh->mapping = data;
      snoop(node_, fresh->handle);
    }
    fresh->data = static_cast<std::byte*>(fresh->mapping);
    fresh->place();
    imports_[key].object = std::move(fresh);
  }
  Import& found = imports_[key];
  ++found.users;
  lock.unlock();
  return std::shared_ptr<Buffer>(found.object.get(), [this, key](Buffer*) {
    const std::lock_guard closing(imports_mutex_);
    if (--imports_[key].users == 0) imports_.erase(key);
  });
}

gen::Tiling Allocator::tiling_of(const Buffer& imported) const {
  drm_i915_gem_get_tiling query{.handle = imported.handle};
  if (node_.try_call(DRM_IOCTL_I915_GEM_GET_TILING, &query) != 0) return gen::Tiling::Linear;
  if (query.tiling_mode == I915_TILING_NONE) return gen::Tiling::Linear;
  return query.tiling_mode == I915_TILING_X ? gen::Tiling::X : gen::Tiling::Y;
}

void Allocator::claim_for_cpu(const Buffer& imported) const {
  const uint32_t domain = is_coherent(node_, imported.handle) ? I915_GEM_DOMAIN_CPU : I915_GEM_DOMAIN_WC;
  drm_i915_gem_set_domain claim{.handle = imported.handle, .read_domains = domain, .write_domain = domain};
  if (node_.try_call(DRM_IOCTL_I915_GEM_SET_DOMAIN, &claim) == 0) return;
  drm_i915_gem_wait wait{.bo_handle = imported.handle, .timeout_ns = -1};
  node_.call(DRM_IOCTL_I915_GEM_WAIT, &wait, "waiting for a shared buffer");
}

Allocator::Owned Allocator::create(uint64_t size, Placement placement) {
  auto object = std::make_unique<Object>(*this, size, placement);
  drm_i915_gem_create request{.size = size};
  node_.call(DRM_IOCTL_I915_GEM_CREATE, &request, "creating a buffer");
  object->handle = request.handle;
  snoop(node_, request.handle);
  object->mapping = map_object(node_, request.handle, size);
  object->data = static_cast<std::byte*>(object->mapping);
  object->place();
  return object;
}

Allocator::Owned Allocator::reuse(uint64_t size, Placement placement) {
  const std::lock_guard lock(spares_mutex_);
  const auto found = std::find_if(spares_.rbegin(), spares_.rend(), [&](const Owned& spare) {
    return spare->size == size && spare->placement == placement && !spare->inherited();
  });
  if (found == spares_.rend()) return nullptr;
  Owned object = std::move(*found);
  spares_.erase(std::next(found).base());
  spare_bytes_ -= size;
  return object;
}

void Allocator::recycle(Object* object) noexcept {
  Owned owned(object);
  if (object->size > kMaxSpareBytes) return;
  object->relocations.clear();
  object->settles = false;
  object->home.reset();
  const std::lock_guard lock(spares_mutex_);
  while (spares_.size() == kMaxSpares || spare_bytes_ + object->size > kMaxSpareBytes) {
    spare_bytes_ -= spares_.front()->size;
    spares_.erase(spares_.begin());
  }
  spare_bytes_ += object->size;
  spares_.push_back(std::move(owned));
}

bool Allocator::drop_spares() {
  const std::lock_guard lock(spares_mutex_);
  spares_.clear();
  return std::exchange(spare_bytes_, 0) != 0;
}

}  // namespace cruller::drm
