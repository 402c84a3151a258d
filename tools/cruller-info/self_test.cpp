#include "tools/cruller-info/self_test.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <iterator>
#include <optional>
#include <system_error>
#include <thread>

#include "src/drm/descriptor.hpp"
#include "utests/harness/opencl.hpp"
#include "utests/harness/startup.hpp"

namespace cruller::self_test {
namespace {

using namespace std::chrono_literals;

constexpr int kSkipStatus = 77;
// After this many rungs in a row have run out of time, the GPU is taken to be stuck for good.
constexpr unsigned kMostStuck = 3;

[[noreturn]] void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

// Each piece reaches the disk at once, so that the report names the rung even if the machine locks up in it.
class Report {
 public:
  explicit Report(const std::string& path)
      : path_(path), file_(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
    if (!file_) throw_errno("cannot write " + path);
  }

  void add(std::string_view text) const {
    for (ssize_t written = 0; !text.empty(); text.remove_prefix(written)) {
      written = write(file_.get(), text.data(), text.size());
      if (written < 0) throw_errno("cannot write " + path_);
    }
    fdatasync(file_.get());
  }

  void add_and_print(std::string_view text) const {
    fmt::print("{}", text);
    std::fflush(stdout);
    add(text);
  }

 private:
  std::string path_;
  drm::Descriptor file_;
};

// What follows `key` on the first line that starts with it.
std::string look_up(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return "unknown";
}

// Nothing here names the machine or its user.
std::string describe_system() {
  utsname system{};
  uname(&system);
  return fmt::format("  System     {}\n  Kernel     {} {}\n  CPU        {}\n  Memory     {} MiB\n",
                     look_up("/etc/os-release", "PRETTY_NAME="), system.release, system.machine,
                     look_up("/proc/cpuinfo", "model name\t: "),
                     sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >> 20);
}

// The driver beside this program logs its errors, batches and code, which the report shows if the rung fails.
[[noreturn]] void climb_and_exit(const Rung& rung, int log, int reason) {
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  setenv("OCL_ICD_VENDORS", harness::tree_path(CRULLER_PRIVATE_LIBDIR "/libcruller.so").c_str(), 1);
  setenv("CRULLER_DEBUG", "errors,batch,asm,validate", 1);
  setenv("CRULLER_CACHE_MB", "0", 1);
  int status = EXIT_SUCCESS;
  try {
    rung.climb();
  } catch (const std::exception& error) {
    dprintf(reason, "%s", error.what());
    status = dynamic_cast<const harness::Unsupported*>(&error) ? kSkipStatus : EXIT_FAILURE;
  }
  _exit(status);
}

// Never blocks, since a process that is stuck in the kernel may not even die.
std::optional<int> wait_status(pid_t child, std::chrono::duration<double> limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) != child) {
    if (std::chrono::steady_clock::now() >= deadline) return std::nullopt;
    std::this_thread::sleep_for(2ms);
  }
  return status;
}

std::string contents(const drm::Descriptor& file) {
  std::string text(lseek(file.get(), 0, SEEK_END), '\0');
  if (pread(file.get(), text.data(), text.size(), 0) < 0) throw_errno("reading a rung's log");
  return text;
}

struct Outcome {
  enum Kind : uint8_t { Passed, Skipped, Failed, Stuck } kind;
  std::string verdict;
  std::string log;
};

Outcome attempt(const Rung& rung, std::chrono::duration<double> limit) {
  const drm::Descriptor log(memfd_create("log", MFD_CLOEXEC));
  const drm::Descriptor reason(memfd_create("reason", MFD_CLOEXEC));
  const pid_t child = log && reason ? fork() : -1;
  if (child < 0) throw_errno("starting a rung");
  if (child == 0) climb_and_exit(rung, log.get(), reason.get());
  const std::optional<int> status = wait_status(child, limit);
  if (!status) {
    kill(child, SIGKILL);
    wait_status(child, 2s);
    return {Outcome::Stuck, fmt::format("FAILED: not done after {} s", limit.count()), contents(log)};
  }
  if (WIFSIGNALED(*status))
    return {Outcome::Failed, fmt::format("FAILED: {}", strsignal(WTERMSIG(*status))), contents(log)};
  if (WEXITSTATUS(*status) == EXIT_SUCCESS) return {Outcome::Passed, "passed"};
  const std::string why = contents(reason);
  if (WEXITSTATUS(*status) == kSkipStatus) return {Outcome::Skipped, "skipped: " + why};
  return {Outcome::Failed,
          "FAILED: " + (why.empty() ? fmt::format("exit status {}", WEXITSTATUS(*status)) : why),
          contents(log)};
}

}  // namespace

bool run(const std::string& report_path, const std::string& heading, std::chrono::duration<double> limit) {
  std::signal(SIGCHLD, SIG_DFL);  // If it were ignored, the rungs' statuses would be lost.
  const Report report(report_path);
  report.add_and_print(heading + describe_system() + "\n");
  std::vector<Rung> rungs = batch_rungs();
  std::ranges::move(kernel_rungs(), std::back_inserter(rungs));

  std::array<unsigned, 4> counts{};
  size_t climbed = 0;
  for (unsigned stuck = 0; climbed < rungs.size() && stuck < kMostStuck; ++climbed) {
    report.add_and_print(fmt::format("{:2} {:<38}", climbed + 1, rungs[climbed].name));
    const Outcome outcome = attempt(rungs[climbed], limit);
    report.add_and_print(outcome.verdict + "\n");
    if (!outcome.log.empty()) report.add(fmt::format("---- log\n{}---- end of log\n", outcome.log));
    ++counts[outcome.kind];
    stuck = outcome.kind == Outcome::Stuck ? stuck + 1 : 0;
  }
  const unsigned failed = counts[Outcome::Failed] + counts[Outcome::Stuck];
  report.add_and_print(fmt::format("\n{} passed, {} failed, {} skipped, {} not run.\n",
                                   counts[Outcome::Passed], failed, counts[Outcome::Skipped],
                                   rungs.size() - climbed));
  fmt::print("The report is in {}. Please send it to Cruller's maintainers, whatever it says.\n",
             report_path);
  if (failed != 0) {
    fmt::print(
        "If the GPU hung, add the output of: sudo sh -c 'dmesg | grep i915; cat "
        "/sys/class/drm/card*/error'\n");
  }
  return failed == 0;
}

}  // namespace cruller::self_test
