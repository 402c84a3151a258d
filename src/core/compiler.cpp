#include "src/core/compiler.hpp"

#include <fmt/core.h>

#include <memory>
#include <system_error>

#include "cruller/spirv.hpp"
#include "src/core/cache.hpp"
#include "src/core/compiler_process.hpp"

namespace cruller::core {
namespace {

constexpr size_t kMaxIdleCompilers = 4;

class Pool {
 public:
  static Pool& instance() {
    return drm::made_once([] { return Pool(); });
  }

  std::unique_ptr<CompilerProcess> take() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<CompilerProcess> process = std::move(idle_.back());
    idle_.pop_back();
    return process;
  }

  void keep(std::unique_ptr<CompilerProcess> process) {
    const std::lock_guard lock(mutex_);
    if (idle_.size() < kMaxIdleCompilers) idle_.push_back(std::move(process));
  }

 private:
  // A forked child closes its copies of the sockets, and starts compilers of its own.
  drm::ForkSafeMutex mutex_{[] { instance().idle_.clear(); }};
  std::vector<std::unique_ptr<CompilerProcess>> idle_;
};

CompileReply run_compiler(const CompileRequest& request) {
  std::unique_ptr<CompilerProcess> process = Pool::instance().take();
  std::optional<CompileReply> reply = process ? process->ask(request) : std::nullopt;
  if (!reply) {  // An idle one may have exited or been killed, which is not this program's fault.
    try {
      process = std::make_unique<CompilerProcess>();
    } catch (const std::system_error& error) {
      return {.log = fmt::format("error: {}\n", error.what())};
    }
    reply = process->ask(request);
  }
  if (!reply) return {.log = process->explain_death()};
  Pool::instance().keep(std::move(process));
  return std::move(*reply);
}

}  // namespace

CompileReply compile(const CompileRequest& request) {
  const CacheEntry entry(request);
  if (std::optional<CompileReply> cached = entry.load()) return std::move(*cached);
  CompileReply reply = run_compiler(request);
  if (reply.status == CompileStatus::Success) entry.store(reply);
  return reply;
}

bool takes_spirv() {
  return drm::made_once([] { return spirv::find_tools().has_value(); });
}

void unload_compilers() {
  while (Pool::instance().take()) {
  }
}

}  // namespace cruller::core
