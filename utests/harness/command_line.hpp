// Beignet's command line, which utest_run and benchmark_run both take.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "utests/harness/startup.hpp"

namespace cruller::harness {

struct CommandLine {
  // Which cases to take when none is named. A case with a known issue is marked by its framework.
  enum class Cases { WithoutIssue, WithIssue, All };

  Cases cases = Cases::WithoutIssue;
  std::vector<std::string> names;
  std::string platform{kCrullerPlatform};
  bool list = false;
  unsigned jobs = 1;
  // Set in the processes that -j starts: which of every `jobs` cases are this one's.
  std::optional<unsigned> worker;

  // The chosen ones of `known`, in their order. Throws for a name that is not among them.
  [[nodiscard]] std::vector<std::string> choose(const std::vector<std::string>& known) const;
};

// Reads what the framework left of the arguments.
CommandLine parse_command_line(int argc, char** argv);
void print_usage();

}  // namespace cruller::harness
