#include "utests/harness/tally.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <mutex>
#include <thread>

#include "utests/harness/lacks.hpp"
#include "utests/harness/opencl.hpp"
#include "utests/harness/startup.hpp"

namespace cruller::harness {
namespace {

constexpr std::string_view kPassed = "    [SUCCESS]\n";
constexpr std::string_view kFailed = "    [FAILED]\n";
constexpr std::string_view kSkipped = "    [SKIPPED]\n";

// Hands each line that `command` prints to `take`, and returns its wait status.
int read_lines(std::vector<std::string> command, const auto& take) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return -1;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, command[0].c_str(), &actions, nullptr, c_strings(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  const std::unique_ptr<FILE, int (*)(FILE*)> output(fdopen(ends[0], "r"), std::fclose);
  for (std::array<char, 4096> line{}; std::fgets(line.data(), line.size(), output.get());) take(line.data());
  int status = -1;
  if (error == 0) waitpid(child, &status, 0);
  return status;
}

}  // namespace

void Tally::pass() {
  ++passed;
  fmt::print("{}", kPassed);
}

void Tally::fail(std::string_view why) {
  ++failed;
  fmt::print("{}", kFailed);
  while (!why.empty()) {
    const size_t length = std::min(why.find('\n'), why.size());
    fmt::print("    {}\n", why.substr(0, length));
    why.remove_prefix(std::min(length + 1, why.size()));
  }
}

void Tally::skip(std::string_view why) {
  if (device().is_cruller && !is_expected_skip(why)) return fail(fmt::format("An unexpected skip: {}", why));
  ++skipped;
  fmt::print("    ({}){}", why, kSkipped);
}

int Tally::finish() const {
  if (total() == 0) throw Error("No case matches");
  fmt::print("summary:\n----------\n  total: {}\n  run: {}\n  pass: {}\n  fail: {}\n  skip: {}\n", total(),
             passed + failed, passed, failed, skipped);
  return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

Tally run_workers(const std::vector<std::string>& command, unsigned jobs) {
  Tally tally;
  std::mutex mutex;
  const auto work = [&](unsigned index) {
    std::vector<std::string> worker = own_command(command);
    worker.insert(worker.begin() + 1, fmt::format("--worker={}", index));
    bool failed = false;
    const int status = read_lines(worker, [&](std::string_view line) {
      const std::scoped_lock lock(mutex);
      failed |= line.ends_with(kFailed);
      tally.passed += line.ends_with(kPassed);
      tally.failed += line.ends_with(kFailed);
      tally.skipped += line.ends_with(kSkipped);
      fmt::print("{}", line);
      std::fflush(stdout);
    });
    const std::scoped_lock lock(mutex);
    if (status != 0 && !(failed && WIFEXITED(status) && WEXITSTATUS(status) == EXIT_FAILURE)) {
      tally.fail(fmt::format("Worker {} ended early, with wait status {}", index, status));
    }
  };
  std::vector<std::thread> threads;
  threads.reserve(jobs);
  for (unsigned index = 0; index < jobs; ++index) threads.emplace_back(work, index);
  for (std::thread& thread : threads) thread.join();
  return tally;
}

}  // namespace cruller::harness
