#include "sim/i915/object.hpp"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace cruller::sim::i915 {
namespace {

// Has the kernel add zero to the word, atomically: that fails where a write would.
bool is_writable(uint8_t* word) {
  return syscall(SYS_futex, word, FUTEX_WAKE_OP_PRIVATE, 0, 0, word,
                 FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

}  // namespace

Object::Object(uint64_t bytes)
    : data_(static_cast<uint8_t*>(
          mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      size_(bytes) {
  require(data_ != MAP_FAILED, ENOMEM);
}

Object::Object(uint64_t user_address, uint64_t bytes, bool read_only)
    : data_(reinterpret_cast<uint8_t*>(user_address)),
      size_(bytes),
      is_user_memory_(true),
      read_only_(read_only) {}

Object::~Object() {
  if (!is_user_memory_) munmap(data_, size_);
}

void* Object::map(uint64_t offset, uint64_t bytes, void* place) const {
  require(!is_user_memory_, ENXIO);
  require(offset <= size_ && bytes <= size_ - offset);
  void* view =
      mremap(data_ + offset, 0, bytes, MREMAP_MAYMOVE | (place != nullptr ? MREMAP_FIXED : 0), place);
  if (view == MAP_FAILED) throw Error(errno);
  return view;
}

void Object::pin_pages() {
  if (!is_user_memory_ || pinned_) return;
  require(msync(data_, size_, MS_ASYNC) == 0, EFAULT);
  require(read_only_ || (is_writable(data_) && is_writable(data_ + size_ - gen::kPageBytes)), EFAULT);
  pinned_ = true;
}

}  // namespace cruller::sim::i915
