// Writing to the cache harms neither the cache nor the host.
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "src/tests/host.hpp"

namespace fs = std::filesystem;

namespace {

// If set, a write to a file of the cache stops half-way and calls this.
void (*interrupt_cache_write)() = nullptr;

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's are reserved names.
extern "C" ssize_t write(int file, const void* data, size_t size) {
  std::error_code ignored;
  const bool stops =
      interrupt_cache_write &&
      fs::read_symlink("/proc/self/fd/" + std::to_string(file), ignored).parent_path().filename() ==
          "cruller";
  const ssize_t written = syscall(SYS_write, file, data, stops ? size / 2 : size);
  if (stops) interrupt_cache_write();
  return written;
}

namespace cruller::harness {
namespace {

std::set<fs::path> files_in(const fs::path& folder) { return {fs::directory_iterator(folder), {}}; }

TEST_F(Guest, CacheIsPrivateAndSurvivesAKillInMidWrite) {
  const auto build = [] {
    umask(0);
    const Device device(first_device());
    EXPECT_EQ(answer(1), 1);
  };
  expect_end_of_child(SIGKILL, [&] {
    interrupt_cache_write = [] { raise(SIGKILL); };
    build();
  });
  expect_in_child(build);
  expect_in_child([&] {
    build();
    EXPECT_THROW(compiler(), Error);
  });
  EXPECT_EQ(fs::status(folder / "cruller").permissions(), fs::perms::owner_all);
  for (const fs::path& entry : files_in(folder / "cruller"))
    EXPECT_EQ(fs::status(entry).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Guest, FullDiskLeavesNothingInTheCache) {
  expect_in_child([] {
    interrupt_cache_write = [] {};
    const Device device(first_device());
    EXPECT_EQ(answer(1), 1);
  });
  EXPECT_THAT(files_in(folder / "cruller"), testing::IsEmpty());
}

TEST_F(Guest, LimitOnFileSizeRaisesNoSignal) {
  expect_in_child([] {
    const Device device(first_device());
    const char* source = "kernel void nothing() {}";
    const Handle program(clCreateProgramWithSource(device.context, 1, &source, nullptr, Checked()));
    const rlimit none{0, RLIM_INFINITY};
    setrlimit(RLIMIT_FSIZE, &none);
    _exit(clCompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr));
  });
}

}  // namespace
}  // namespace cruller::harness
