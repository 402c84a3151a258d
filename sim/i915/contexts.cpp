// The ioctls on contexts.
#include "sim/i915/file.hpp"

namespace cruller::sim::i915 {
namespace {

void set_parameter(const gen::Device& device, Context& context, const drm_i915_gem_context_param& argument) {
  require(argument.size == 0);
  const auto priority = static_cast<int64_t>(argument.value);
  switch (argument.param) {
    case I915_CONTEXT_PARAM_RECOVERABLE: context.recoverable = argument.value != 0; break;
    case I915_CONTEXT_PARAM_PERSISTENCE:
      // Work can be cancelled only where it can be preempted.
      require(argument.value != 0 || device.has_preemption_control, ENODEV);
      context.persistent = argument.value != 0;
      break;
    // The caller is taken to have no privileges.
    case I915_CONTEXT_PARAM_BANNABLE: require(argument.value != 0, EPERM); break;
    case I915_CONTEXT_PARAM_PRIORITY:
      require(device.generation >= gen::Generation::Gen8, ENODEV);
      require(priority >= I915_CONTEXT_MIN_USER_PRIORITY && priority <= I915_CONTEXT_MAX_USER_PRIORITY);
      require(priority <= I915_CONTEXT_DEFAULT_PRIORITY, EPERM);
      context.priority = priority;
      break;
    default: throw Error(EINVAL);
  }
}

}  // namespace

const std::shared_ptr<Context>& File::context(uint32_t id) {
  return id == 0 ? default_context_ : contexts_.at(id);
}

void File::create_context(drm_i915_gem_context_create_ext& argument) {
  require((argument.flags &
           ~(I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS | I915_CONTEXT_CREATE_FLAGS_SINGLE_TIMELINE)) == 0);
  auto created = std::make_shared<Context>(engine_.device().generation);
  uint64_t next = (argument.flags & I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS) != 0 ? argument.extensions : 0;
  while (next != 0) {
    const auto& extension = user_array<const drm_i915_gem_context_create_ext_setparam>(next, 1)[0];
    require(extension.base.name == I915_CONTEXT_CREATE_EXT_SETPARAM);
    set_parameter(engine_.device(), *created, extension.param);
    next = extension.base.next_extension;
  }
  argument.ctx_id = contexts_.add(std::move(created));
}

void File::destroy_context(drm_i915_gem_context_destroy& argument) {
  const std::shared_ptr<Context> destroyed = contexts_.remove(argument.ctx_id, ENOENT);
  // What a context that is not persistent still has queued is cancelled.
  if (!destroyed->persistent) destroyed->banned = true;
}

void File::get_context_parameter(drm_i915_gem_context_param& argument) {
  const Context& asked = *context(argument.ctx_id);
  switch (argument.param) {
    case I915_CONTEXT_PARAM_GTT_SIZE: argument.value = node_.address_space_bytes(); break;
    case I915_CONTEXT_PARAM_RECOVERABLE: argument.value = asked.recoverable; break;
    case I915_CONTEXT_PARAM_PERSISTENCE: argument.value = asked.persistent; break;
    case I915_CONTEXT_PARAM_BANNABLE: argument.value = 1; break;
    case I915_CONTEXT_PARAM_PRIORITY: argument.value = asked.priority; break;
    default: throw Error(EINVAL);
  }
  argument.size = 0;
}

void File::set_context_parameter(drm_i915_gem_context_param& argument) {
  set_parameter(engine_.device(), *context(argument.ctx_id), argument);
}

// One engine is reset at a time, so no other context loses work.
void File::get_reset_statistics(drm_i915_reset_stats& argument) {
  require(argument.flags == 0 && argument.pad == 0);
  argument.batch_active = context(argument.ctx_id)->hangs;
  argument.batch_pending = argument.reset_count = 0;
}

}  // namespace cruller::sim::i915
