// Beignet's lines for the outcome of each case, and its summary.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cruller::harness {

struct Tally {
  unsigned passed = 0;
  unsigned failed = 0;
  unsigned skipped = 0;

  [[nodiscard]] unsigned total() const { return passed + failed + skipped; }

  // Each ends the line that began with the name of the case.
  void pass();
  void fail(std::string_view why);
  // On Cruller this is a failure, unless lacks.cpp says that the part lacks the feature.
  void skip(std::string_view why);

  // Prints the summary and returns the exit status. Throws if there was no case.
  [[nodiscard]] int finish() const;
};

// Runs `command` in `jobs` worker processes, passing their lines on.
Tally run_workers(const std::vector<std::string>& command, unsigned jobs);

}  // namespace cruller::harness
