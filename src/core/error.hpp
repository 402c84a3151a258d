// How the driver fails: an Error unwinds to the entry point, which returns its code and reports its words.
#pragma once

#include <CL/cl.h>
#include <cxxabi.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace cruller::core {

class Error : public std::runtime_error {
 public:
  Error(cl_int code, const std::string& reason) : std::runtime_error(reason), code_(code) {}
  [[nodiscard]] cl_int code() const { return code_; }

 private:
  cl_int code_;
};

[[noreturn]] void fail(cl_int code, std::string_view reason);

inline void require(bool condition, cl_int code, const char* reason_if_not) {
  if (!condition) fail(code, reason_if_not);
}

struct Failure {
  cl_int code;
  const char* reason;  // Lives as long as the exception.
};

// What the exception being handled means in OpenCL. `no_memory` is the code for a lack of GPU memory.
Failure current_failure(cl_int no_memory = CL_OUT_OF_RESOURCES) noexcept;

// CRULLER_DEBUG, a list of words with commas between. The compiler has words of its own.
struct Debug {
  char words[256] = {};  // Not on the heap: the first to ask may be reporting a lack of memory.
  bool errors = false;
  bool batch = false;
  bool cache = false;
  bool launches = false;
};

const Debug& debug();

// Writes a line to standard error.
void log(std::string_view message) noexcept;

// Runs the application's code where no call is there to fail. If it ends its thread, that goes on.
void call_back(auto callback) {
  try {
    callback();
  } catch (const abi::__forced_unwind&) {
    throw;
  } catch (...) {
    log(current_failure().reason);
  }
}

}  // namespace cruller::core
