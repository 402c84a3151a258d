// The ioctls on sync objects.
#include "sim/i915/file.hpp"

namespace cruller::sim::i915 {

void File::create_sync(drm_syncobj_create& argument) {
  require((argument.flags & ~DRM_SYNCOBJ_CREATE_SIGNALED) == 0);
  argument.handle = syncs_.add(argument.flags != 0 ? std::optional<Seqno>(0) : std::nullopt);
}

void File::destroy_sync(drm_syncobj_destroy& argument) { syncs_.remove(argument.handle, EINVAL); }

void File::reset_syncs(drm_syncobj_array& argument) {
  for (const uint32_t handle : user_array<uint32_t>(argument.handles, argument.count_handles))
    syncs_.at(handle).reset();
}

void File::signal_syncs(drm_syncobj_array& argument) {
  for (const uint32_t handle : user_array<uint32_t>(argument.handles, argument.count_handles))
    syncs_.at(handle) = 0;
}

void File::wait_for_syncs(drm_syncobj_wait& argument) {
  constexpr Seqno kNever = ~Seqno{0};
  constexpr int64_t kPollNs = 1'000'000;
  require(argument.count_handles != 0);
  const auto handles = user_array<const uint32_t>(argument.handles, argument.count_handles);
  const bool for_all = (argument.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL) != 0;
  const auto fence = [&](uint32_t handle) {
    require(syncs_.at(handle) || (argument.flags & DRM_SYNCOBJ_WAIT_FLAGS_WAIT_FOR_SUBMIT) != 0);
    return syncs_.at(handle).value_or(kNever);
  };
  for (;;) {
    std::vector<Seqno> fences(handles.size());
    std::ranges::transform(handles, fences.begin(), fence);
    const auto decisive = for_all ? std::ranges::max_element(fences) : std::ranges::min_element(fences);
    argument.first_signaled = decisive - fences.begin();
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    const int64_t left = std::max<int64_t>(argument.timeout_nsec, now.count()) - now.count();
    if (wait(*decisive, *decisive == kNever ? std::min(left, kPollNs) : left)) return;
    require(left > 0, ETIME);
  }
}

}  // namespace cruller::sim::i915
