// A `cruller-cc --serve`. It exits when its socket closes, or after a while without requests.
#pragma once

#include <csignal>
#include <optional>

#include "cruller/compile.hpp"
#include "src/drm/descriptor.hpp"
#include "src/drm/forks.hpp"

namespace cruller::core {

class CompilerProcess {
 public:
  // Throws std::system_error if it cannot be started.
  CompilerProcess();
  CompilerProcess(const CompilerProcess&) = delete;
  ~CompilerProcess() { end(); }

  [[nodiscard]] std::optional<CompileReply> ask(const CompileRequest& request) const;
  // A build log, for a request that got no reply.
  std::string explain_death();

 private:
  siginfo_t end();

  drm::Descriptor output_;
  drm::Descriptor socket_;
  drm::Descriptor pidfd_;
  pid_t pid_ = 0;
  uint32_t forks_ = drm::fork_count();
};

}  // namespace cruller::core
