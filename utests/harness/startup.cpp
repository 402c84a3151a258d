#include "utests/harness/startup.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "utests/harness/opencl.hpp"

namespace cruller::harness {
namespace {

std::filesystem::path own_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

[[noreturn]] void become(std::vector<std::string> command) {
  std::fflush(stdout);
  execv(command[0].c_str(), c_strings(command).data());
  throw Error(fmt::format("Cannot start {}: {}", command[0], std::strerror(errno)));
}

std::vector<cl_platform_id> platforms_named(const std::string& wanted) {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> platforms(count);
  check(clGetPlatformIDs(count, platforms.data(), nullptr));
  std::erase_if(platforms, [&](cl_platform_id platform) {
    const std::string names = info<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_NAME) + "\n" +
                              info<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_ICD_SUFFIX_KHR);
    return !strcasestr(names.c_str(), wanted.c_str());
  });
  return platforms;
}

}  // namespace

std::string tree_path(std::string_view relative) { return own_path().parent_path().parent_path() / relative; }

std::vector<std::string> own_command(std::vector<std::string> command) {
  command[0] = own_path();
  return command;
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

bool on_virtual_gpu() {
  const char* preloaded = std::getenv("LD_PRELOAD");
  return preloaded && std::strstr(preloaded, "libcruller-sim");
}

cl_device_id first_device(cl_device_type type) {
  cl_platform_id platform = nullptr;
  cl_device_id id = nullptr;
  check(clGetPlatformIDs(1, &platform, nullptr));
  check(clGetDeviceIDs(platform, type, 1, &id, nullptr));
  return id;
}

cl_device_id find_device(const std::string& platform, const std::vector<std::string>& command) {
  const std::vector<cl_platform_id> platforms = platforms_named(platform);
  for (cl_platform_id candidate : platforms) {
    cl_device_id id = nullptr;
    if (clGetDeviceIDs(candidate, CL_DEVICE_TYPE_ALL, 1, &id, nullptr) == CL_SUCCESS) return id;
  }
  if (strcasecmp(platform.c_str(), kCrullerPlatform) == 0) {
    // The loader reads its list of drivers once, so each change takes a new process.
    const std::string library = tree_path(CRULLER_PRIVATE_LIBDIR "/libcruller.so");
    const char* vendors = std::getenv("OCL_ICD_VENDORS");
    if (platforms.empty() && (!vendors || vendors != library)) {
      setenv("OCL_ICD_VENDORS", library.c_str(), 1);
      become(own_command(command));
    }
    if (!platforms.empty() && !on_virtual_gpu()) {
      fmt::print("Cruller has no device here, so this runs on the virtual GPU.\n");
      std::vector<std::string> simulated = own_command(command);
      simulated.insert(simulated.begin(), {own_path().replace_filename("cruller-sim"), "--"});
      become(simulated);
    }
  }
  throw Error(platforms.empty() ? fmt::format("No OpenCL platform is named '{}'", platform)
                                : fmt::format("The platform '{}' has no device", platform));
}

void print_header() {
  fmt::print("Platform: {}, driver {}\nDevice: {}{}\n",
             info<std::string>(clGetPlatformInfo, device().platform, CL_PLATFORM_NAME),
             device().get<std::string>(CL_DRIVER_VERSION), device().get<std::string>(CL_DEVICE_NAME),
             on_virtual_gpu() && device().get<cl_device_type>(CL_DEVICE_TYPE) == CL_DEVICE_TYPE_GPU
                 ? " (a simulator: the virtual GPU)"
                 : "");
  std::fflush(stdout);
}

}  // namespace cruller::harness
