// A GEM object: pages of its own, or of the program's.
#pragma once

#include <cstdint>
#include <optional>

#include "sim/i915/engine.hpp"

namespace cruller::sim::i915 {

// Thrown to make an ioctl fail.
struct Error : std::exception {
  explicit Error(int error_number) : number(error_number) {}
  int number;
};

inline void require(bool holds, int error_number = EINVAL) {
  if (!holds) throw Error(error_number);
}

class Object {
 public:
  // Zeroed pages of its own.
  explicit Object(uint64_t bytes);
  Object(uint64_t user_address, uint64_t bytes, bool read_only);
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  ~Object();

  [[nodiscard]] uint8_t* data() const { return data_; }
  [[nodiscard]] uint64_t size() const { return size_; }
  [[nodiscard]] bool is_user_memory() const { return is_user_memory_; }
  [[nodiscard]] bool is_read_only() const { return read_only_; }

  // A second view of the same pages, which outlives the object. It lies at `place` unless that is null.
  [[nodiscard]] void* map(uint64_t offset, uint64_t bytes, void* place) const;
  // Fails with EFAULT if the program's memory is not there, or not writable.
  void pin_pages();

  std::optional<uint64_t> address;  // Where it was last bound.
  Seqno last_use = 0;
  Seqno last_write = 0;
  uint32_t tiling = 0;
  uint32_t caching = 1;

 private:
  uint8_t* data_;
  uint64_t size_;
  bool is_user_memory_ = false;
  bool read_only_ = false;
  bool pinned_ = false;
};

}  // namespace cruller::sim::i915
