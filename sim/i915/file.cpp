#include "sim/i915/file.hpp"

#include <cstring>

#include "sim/float_environment.hpp"

namespace cruller::sim::i915 {

File::File(Node& node)
    : node_(node),
      engine_(node.engine),
      default_context_(std::make_shared<Context>(engine_.device().generation)) {}

bool Node::wait(Seqno seqno, int64_t timeout_ns) {
  if (engine.is_complete(seqno)) return true;
  mutex.unlock();
  const bool complete = engine.wait(seqno, std::chrono::nanoseconds(timeout_ns));
  mutex.lock();
  return complete;
}

// Arguments have grown over the years. Like the kernel, read what is there and take the rest for zero.
template <class Argument>
void File::call(void (File::*handler)(Argument&), unsigned long request, void* argument) {
  require(argument != nullptr, EFAULT);
  const size_t bytes = std::min<size_t>(_IOC_SIZE(request), sizeof(Argument));
  Argument copy{};
  if ((_IOC_DIR(request) & _IOC_WRITE) != 0) std::memcpy(&copy, argument, bytes);
  const auto copy_back = [&] {
    if ((_IOC_DIR(request) & _IOC_READ) != 0) std::memcpy(argument, &copy, bytes);
  };
  try {
    (this->*handler)(copy);
  } catch (const Error&) {
    copy_back();
    throw;
  }
  copy_back();
}

void File::dispatch(unsigned long request, void* argument) {
  const auto to = [&](auto handler) { call(handler, request, argument); };
  switch (_IOC_NR(request)) {
    case _IOC_NR(DRM_IOCTL_VERSION): return to(&File::version);
    case _IOC_NR(DRM_IOCTL_GET_CAP): return to(&File::get_capability);
    case _IOC_NR(DRM_IOCTL_GEM_CLOSE): return to(&File::close);
    case _IOC_NR(DRM_IOCTL_PRIME_HANDLE_TO_FD): return to(&File::export_object);
    case _IOC_NR(DRM_IOCTL_PRIME_FD_TO_HANDLE): return to(&File::import_object);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_CREATE): return to(&File::create_sync);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_DESTROY): return to(&File::destroy_sync);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_RESET): return to(&File::reset_syncs);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_SIGNAL): return to(&File::signal_syncs);
    case _IOC_NR(DRM_IOCTL_SYNCOBJ_WAIT): return to(&File::wait_for_syncs);
    case _IOC_NR(DRM_IOCTL_I915_GETPARAM): return to(&File::get_parameter);
    case _IOC_NR(DRM_IOCTL_I915_QUERY): return to(&File::query);
    case _IOC_NR(DRM_IOCTL_I915_REG_READ): return to(&File::read_register);
    case _IOC_NR(DRM_IOCTL_I915_GET_RESET_STATS): return to(&File::get_reset_statistics);
    case _IOC_NR(DRM_IOCTL_I915_GEM_GET_APERTURE): return to(&File::get_aperture);
    case _IOC_NR(DRM_IOCTL_I915_GEM_CREATE): return to(&File::create);
    case _IOC_NR(DRM_IOCTL_I915_GEM_USERPTR): return to(&File::create_from_user);
    case _IOC_NR(DRM_IOCTL_I915_GEM_MMAP): return to(&File::map);
    case _IOC_NR(DRM_IOCTL_I915_GEM_MMAP_OFFSET): return to(&File::map_offset);
    case _IOC_NR(DRM_IOCTL_I915_GEM_PREAD): return to(&File::read);
    case _IOC_NR(DRM_IOCTL_I915_GEM_PWRITE): return to(&File::write);
    case _IOC_NR(DRM_IOCTL_I915_GEM_SET_DOMAIN): return to(&File::set_domain);
    case _IOC_NR(DRM_IOCTL_I915_GEM_SW_FINISH): return to(&File::finish_cpu_writes);
    case _IOC_NR(DRM_IOCTL_I915_GEM_BUSY): return to(&File::busy);
    case _IOC_NR(DRM_IOCTL_I915_GEM_WAIT): return to(&File::wait_for_object);
    case _IOC_NR(DRM_IOCTL_I915_GEM_MADVISE): return to(&File::advise);
    case _IOC_NR(DRM_IOCTL_I915_GEM_SET_TILING): return to(&File::set_tiling);
    case _IOC_NR(DRM_IOCTL_I915_GEM_GET_TILING): return to(&File::get_tiling);
    case _IOC_NR(DRM_IOCTL_I915_GEM_SET_CACHING): return to(&File::set_caching);
    case _IOC_NR(DRM_IOCTL_I915_GEM_GET_CACHING): return to(&File::get_caching);
    case _IOC_NR(DRM_IOCTL_I915_GEM_CONTEXT_CREATE): return to(&File::create_context);
    case _IOC_NR(DRM_IOCTL_I915_GEM_CONTEXT_DESTROY): return to(&File::destroy_context);
    case _IOC_NR(DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM): return to(&File::get_context_parameter);
    case _IOC_NR(DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM): return to(&File::set_context_parameter);
    case _IOC_NR(DRM_IOCTL_I915_GEM_EXECBUFFER2): return to(&File::execbuffer);
    default: throw Error(EINVAL);
  }
}

int File::ioctl(unsigned long request, void* argument) {
  if (const int error = engine_.settings().inject.interruption) {
    thread_local bool interrupted = false;
    interrupted = !interrupted;
    if (interrupted) return error;
  }
  const DefaultFloatEnvironment float_environment;
  const std::lock_guard lock(node_.mutex);
  return errno_of([&] { dispatch(request, argument); });
}

}  // namespace cruller::sim::i915
