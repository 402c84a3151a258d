// Compiled programs on disk. Any trouble with the cache only costs time.
#pragma once

#include <optional>

#include "cruller/compile.hpp"

namespace cruller::core {

class CacheEntry {
 public:
  explicit CacheEntry(const CompileRequest& request);

  // Empty if the entry is absent or corrupt, or if what the program includes has changed.
  [[nodiscard]] std::optional<CompileReply> load() const;
  void store(const CompileReply& reply) const;

 private:
  [[nodiscard]] bool is_current(const CompileReply& reply) const;

  const CompileRequest& request_;
  uint64_t capacity_;
  std::string folder_;  // Empty if there is to be no cache.
  std::string path_;
};

}  // namespace cruller::core
