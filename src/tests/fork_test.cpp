// What a forked child finds of the driver.
#include <unistd.h>

#include <atomic>
#include <thread>

#include "src/tests/host.hpp"

namespace cruller::harness {
namespace {

TEST_F(Guest, ForkWhileAnotherThreadIsInTheDriver) {
  expect_in_child([] {
    const Device device(first_device());
    EXPECT_EQ(answer(1), 1);
    const std::jthread busy([](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        if (answer(1) != 1) _exit(1);
      }
    });
    for (int round = 0; round < 20; ++round) {
      expect_in_child([] {
        const Device own(first_device());
        _exit(answer(1) == 1 ? 0 : 1);
      });
    }
  });
}

TEST_F(Guest, NewBufferShowsNothingOfTheParentProcess) {
  expect_in_child([] {
    constexpr size_t kBytes = 1 << 20;  // More than the driver clears.
    const auto fresh_contents = [] {
      const Handle buffer(clCreateBuffer(device().context, 0, kBytes, nullptr, Checked()));
      std::vector<uint8_t> bytes(kBytes, 1);
      check(
          clEnqueueReadBuffer(device().queue, buffer, CL_TRUE, 0, kBytes, bytes.data(), 0, nullptr, nullptr));
      return bytes;
    };
    {
      const Device parents(first_device());
      const Buffer<uint8_t> released(kBytes);
    }
    expect_in_child([&] {
      const Device own(first_device());
      EXPECT_TRUE(fresh_contents() == std::vector<uint8_t>(kBytes));
    });
  });
}

TEST_F(Guest, ForkDuringTheFirstCalls) {
  for (int round = 0; round < 10; ++round) {
    expect_in_child([&] {
      cl_uint platforms = 0;
      check(clGetPlatformIDs(0, nullptr, &platforms));  // The loader's own start does not survive a fork.
      std::atomic<bool> started = false;
      const std::jthread first([&] {
        started = true;
        cl_device_id id = first_device();
        const Handle context(clCreateContext(nullptr, 1, &id, nullptr, nullptr, Checked()));
        const Event event(clCreateUserEvent(context, Checked()));
      });
      while (!started) std::this_thread::yield();
      usleep(20 * round);
      expect_in_child([] {
        const Device own(first_device());
        _exit(answer(1) == 1 ? 0 : 1);
      });
    });
  }
}

TEST_F(Guest, ChildReleasesAContextThatHasOnlyCalledBack) {
  expect_in_child([] {
    cl_device_id id = first_device();
    Handle context(clCreateContext(nullptr, 1, &id, nullptr, nullptr, Checked()));
    Event event(clCreateUserEvent(context, Checked()));
    check(clSetEventCallback(event, CL_COMPLETE, [](cl_event, cl_int, void*) {}, nullptr));
    expect_in_child([&] {
      event = {};
      context = {};
    });
  });
}

}  // namespace
}  // namespace cruller::harness
