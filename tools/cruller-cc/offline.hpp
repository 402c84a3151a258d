// Compiling a file from the command line.
#pragma once

#include <string>

namespace cruller::cc {

struct Job {
  std::string gpu;
  std::string options;
  std::string input;
  std::string output;
  std::string emit = "binary";
  bool statistics = false;
};

// False if the build failed: its log is on stderr. Throws on a file or a GPU that is not there.
bool run(const Job& job);

}  // namespace cruller::cc
