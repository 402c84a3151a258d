// The C library's functions that libcruller-sim.so replaces. All but the GPU's paths and descriptors pass
// through.
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sim/i915/dma_buf_calls.hpp"
#include "sim/i915/process.hpp"

namespace cruller::sim::i915 {

// Begins the definition of hook_NAME, which the linker knows as NAME. That keeps it clear of the declarations
// and fortified inline functions in the C library's headers.
#define HOOK(result, name, ...)                                                  \
  [[gnu::visibility("default")]] result hook_##name(__VA_ARGS__) __asm__(#name); \
  result hook_##name(__VA_ARGS__)
// Exports the hook NAME as TWIN too.
#define ALSO_AS(name, twin) \
  [[gnu::visibility("default"), gnu::alias(#name)]] decltype(hook_##name) hook_##twin __asm__(#twin)
// The function that the hook NAME stands in front of. A static with an initialiser would have a lock, which a
// forked child could inherit.
#define NEXT(name)                                                                       \
  [] {                                                                                   \
    static constinit std::atomic<decltype(&hook_##name)> next = nullptr;                 \
    if (!next) next = reinterpret_cast<decltype(&hook_##name)>(dlsym(RTLD_NEXT, #name)); \
    return next.load();                                                                  \
  }()

namespace {

int disguised(int result, struct stat* status) {
  if (result == 0) disguise(*status);
  return result;
}

[[gnu::destructor]] void at_exit() { drain_before_exit(); }

}  // namespace

// On x86-64 the optional mode travels as a named argument would.
HOOK(int, openat, int directory, const char* path, int flags, mode_t mode) {
  if (path != nullptr && path == kHeapPath) return open_heap(flags);
  const RedirectedPath target(path);
  const int descriptor = NEXT(openat)(directory, target.get(), flags, mode);
  return target.redirected() || directory != AT_FDCWD ? open_if_node(descriptor, flags) : descriptor;
}
ALSO_AS(openat, openat64);

HOOK(int, open, const char* path, int flags, mode_t mode) {
  if (path != nullptr && path == kHeapPath) return open_heap(flags);
  const RedirectedPath target(path);
  const int descriptor = NEXT(open)(target.get(), flags, mode);
  return target.redirected() ? open_if_node(descriptor, flags) : descriptor;
}
ALSO_AS(open, open64);

HOOK(int, __open_2, const char* path, int flags) { return hook_open(path, flags, 0); }
ALSO_AS(__open_2, __open64_2);

HOOK(FILE*, fopen, const char* path, const char* mode) {
  return NEXT(fopen)(RedirectedPath(path).get(), mode);
}
ALSO_AS(fopen, fopen64);

HOOK(DIR*, opendir, const char* path) { return NEXT(opendir)(RedirectedPath(path).get()); }

HOOK(int, scandir, const char* path, dirent*** list, int (*filter)(const dirent*),
     int (*order)(const dirent**, const dirent**)) {
  return NEXT(scandir)(RedirectedPath(path).get(), list, filter, order);
}
ALSO_AS(scandir, scandir64);

HOOK(int, access, const char* path, int mode) {
  const RedirectedPath target(path);
  if (target.redirected() && (mode & (R_OK | W_OK)) != 0) {
    const int descriptor = hook_open(path, O_RDONLY | O_CLOEXEC, 0);
    return descriptor < 0 ? -1 : close(descriptor);
  }
  return NEXT(access)(target.get(), mode);
}

HOOK(int, faccessat, int directory, const char* path, int mode, int flags) {
  return RedirectedPath(path).redirected() ? hook_access(path, mode)
                                           : NEXT(faccessat)(directory, path, mode, flags);
}

HOOK(int, stat, const char* path, struct stat* status) {
  return disguised(NEXT(stat)(RedirectedPath(path).get(), status), status);
}
ALSO_AS(stat, stat64);

HOOK(int, lstat, const char* path, struct stat* status) {
  return disguised(NEXT(lstat)(RedirectedPath(path).get(), status), status);
}
ALSO_AS(lstat, lstat64);

HOOK(int, fstat, int descriptor, struct stat* status) {
  return disguised(NEXT(fstat)(descriptor, status), status);
}
ALSO_AS(fstat, fstat64);

HOOK(int, fstatat, int directory, const char* path, struct stat* status, int flags) {
  return disguised(NEXT(fstatat)(directory, RedirectedPath(path).get(), status, flags), status);
}
ALSO_AS(fstatat, fstatat64);

HOOK(int, statx, int directory, const char* path, int flags, unsigned mask, struct statx* status) {
  return NEXT(statx)(directory, RedirectedPath(path).get(), flags, mask, status);
}

HOOK(ssize_t, readlink, const char* path, char* buffer, size_t size) {
  return NEXT(readlink)(RedirectedPath(path).get(), buffer, size);
}

HOOK(ssize_t, __readlink_chk, const char* path, char* buffer, size_t size, size_t room) {
  return NEXT(__readlink_chk)(RedirectedPath(path).get(), buffer, size, room);
}

HOOK(char*, realpath, const char* path, char* buffer) {
  const RedirectedPath target(path);
  char* resolved = NEXT(realpath)(target.get(), buffer);
  if (resolved != nullptr && target.redirected()) hide_folder(resolved);
  return resolved;
}

HOOK(char*, __realpath_chk, const char* path, char* buffer, size_t room) {
  return RedirectedPath(path).redirected() ? hook_realpath(path, buffer)
                                           : NEXT(__realpath_chk)(path, buffer, room);
}

HOOK(int, ioctl, int descriptor, unsigned long request, void* argument) {
  File* file = _IOC_TYPE(request) == DRM_IOCTL_BASE ? find_file(descriptor) : nullptr;
  const std::optional<int> error =
      file != nullptr ? file->ioctl(request, argument) : dma_buf_ioctl(descriptor, request, argument);
  if (!error) return NEXT(ioctl)(descriptor, request, argument);
  if (error == 0) return 0;
  errno = *error;
  return -1;
}

HOOK(int, poll, pollfd* descriptors, nfds_t count, int timeout_ms) {
  return poll_with_dma_bufs({descriptors, count}, timeout_ms, NEXT(poll));
}

HOOK(void*, mmap, void* place, size_t bytes, int protection, int flags, int descriptor, off_t offset) {
  try {
    void* fixed = (flags & MAP_FIXED) != 0 ? place : nullptr;
    void* view = nullptr;
    if ((flags & MAP_ANONYMOUS) == 0) {
      File* file = find_file(descriptor);
      view = file != nullptr ? file->mmap(fixed, bytes, offset)
                             : map_dma_buf(descriptor, fixed, bytes, offset, protection);
    }
    // Allocators map memory before dlsym can be called.
    if (view == nullptr)
      return reinterpret_cast<void*>(syscall(SYS_mmap, place, bytes, protection, flags, descriptor, offset));
    mprotect(view, bytes, protection);
    return view;
  } catch (const Error& error) {
    errno = error.number;
    return MAP_FAILED;
  }
}
ALSO_AS(mmap, mmap64);

}  // namespace cruller::sim::i915
