// What a utest includes. A test is a function that uses GoogleTest's assertions; an exception fails it,
// and require() skips it.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <source_location>
#include <string>
#include <vector>

#include "utests/harness/data.hpp"
#include "utests/harness/opencl.hpp"

namespace cruller::harness {

// Registers a test before main(). Its name is unique; its GoogleTest suite is its file's folder.
bool add_test(const std::string& name, std::function<void()> body,
              std::source_location where = std::source_location::current());

// Fails, showing the first few differences, unless actual[i] == expected(i) for every i.
template <class T>
void expect_each(const std::vector<T>& actual, const auto& expected,
                 std::source_location where = std::source_location::current()) {
  int failures = 0;
  for (size_t i = 0; i < actual.size() && failures < 4; ++i) {
    const T wanted = static_cast<T>(expected(i));
    if (actual[i] == wanted) continue;
    ++failures;
    ADD_FAILURE_AT(where.file_name(), where.line())
        << "element " << i << " is " << +actual[i] << ", not " << +wanted;
  }
}

template <class T>
void expect_equal(const std::vector<T>& actual, const std::vector<T>& expected,
                  std::source_location where = std::source_location::current()) {
  ASSERT_EQ(actual.size(), expected.size());
  expect_each(actual, [&](size_t i) { return expected[i]; }, where);
}

}  // namespace cruller::harness

#define UTEST(name)                                                                            \
  static void name();                                                                          \
  [[maybe_unused]] static const bool name##_added = ::cruller::harness::add_test(#name, name); \
  static void name()
