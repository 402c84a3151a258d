// A native application that uses the driver, for tests of what the driver does to a process.
#pragma once

#include <CL/cl_icd.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>

#include "utests/harness/opencl.hpp"
#include "utests/harness/startup.hpp"
#include "utests/harness/temporary_folder.hpp"

namespace cruller::harness {

// Each test has a folder of its own, which holds the cache. The process of the tests never uses OpenCL.
class Guest : public testing::Test {
 protected:
  Guest();

  const TemporaryFolder temporary{"cruller"};
  const std::filesystem::path folder = temporary.path();
};

// Runs `body` in a child, and returns its wait status: 0 if it ends with no failure. A hang is SIGALRM.
int in_child(const std::function<void()>& body);
void expect_end_of_child(int status, const std::function<void()>& body);
inline void expect_in_child(const std::function<void()>& body) { expect_end_of_child(0, body); }

// The library, opened without the ICD loader.
struct DirectDriver {
  DirectDriver();

  [[nodiscard]] cl_platform_id platform() const;
  [[nodiscard]] const cl_icd_dispatch& calls() const;

  void* library;
};

// The calling thread's child. Throws if it has none.
pid_t compiler();

// The source of a kernel `answer`, which stores that number.
std::string answer_source(int value);
// Builds and runs it.
int answer(int value);

}  // namespace cruller::harness
