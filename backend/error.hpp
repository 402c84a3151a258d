#pragma once

#include <stdexcept>

namespace cruller {

// Ends a build. Its text goes to the build log.
class CompileError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace cruller
