// The sampler's cache is not coherent: what it has read stays until a PIPE_CONTROL invalidates it.
#pragma once

#include <map>
#include <mutex>

#include "sim/surfaces/image.hpp"

namespace cruller::sim {

class TextureCache {
 public:
  // At a dispatch's first use of a surface. Faults if the cache may hold something else for it.
  void fill(const Image& image);
  void invalidate() { entries_.clear(); }

 private:
  struct Entry {
    gen::SurfaceFormat format;
    size_t bytes;
    size_t hash;
  };

  std::mutex mutex_;
  std::map<uint64_t, Entry> entries_;  // By address.
};

}  // namespace cruller::sim
