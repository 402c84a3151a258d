#include "src/tests/host.hpp"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace cruller::harness {

Guest::Guest() { setenv("XDG_CACHE_HOME", folder.c_str(), 1); }

int in_child(const std::function<void()>& body) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    EXPECT_NO_THROW(body());
    std::exit(testing::Test::HasFailure());
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

void expect_end_of_child(int status, const std::function<void()>& body) { EXPECT_EQ(in_child(body), status); }

DirectDriver::DirectDriver() : library(dlopen(CRULLER_LIBRARY, RTLD_NOW)) {
  if (!library) throw Error(dlerror());
}

cl_platform_id DirectDriver::platform() const {
  const auto list = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(dlsym(library, "clIcdGetPlatformIDsKHR"));
  cl_platform_id found = nullptr;
  check(list(1, &found, nullptr));
  return found;
}

const cl_icd_dispatch& DirectDriver::calls() const {
  return **reinterpret_cast<const cl_icd_dispatch**>(platform());
}

pid_t compiler() {
  pid_t pid = 0;
  std::ifstream("/proc/thread-self/children") >> pid;
  if (pid <= 0) throw Error("there is no compiler");
  return pid;
}

std::string answer_source(int value) {
  return "kernel void answer(global int* out) { *out = " + std::to_string(value) + "; }";
}

int answer(int value) {
  const Buffer<cl_int> result(1);
  Kernel(program_from_source(answer_source(value)), "answer").run(1, {}, {result});
  return result.read()[0];
}

}  // namespace cruller::harness
