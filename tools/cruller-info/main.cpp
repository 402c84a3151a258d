// Lists the GPU that Cruller drives, or says why there is none and what to do.
#include <CL/cl.h>
#include <fmt/core.h>
#include <getopt.h>

#include <cstdlib>

#include "cruller/version.hpp"
#include "src/drm/discovery.hpp"
#include "tools/cruller-info/self_test.hpp"

namespace {

constexpr const char* kUsage =
    "Usage: cruller-info [--self-test [--report FILE] [--time-limit SECONDS]]\n"
    "Lists the GPU that Cruller drives, or says why there is none and what to do.\n"
    "Exits with 0 if OpenCL programs can use it, and otherwise with 1.\n"
    "  --self-test           check the GPU step by step, and write a report to send to the maintainers\n"
    "  --report FILE         where to write it (cruller-report.txt)\n"
    "  --time-limit SECONDS  for each step (30)\n"
    "  --help, --version\n";

// Empty if the ICD loader does not offer Cruller's device.
std::string loaded_driver_version() {
  cl_uint count = 0;
  clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  clGetPlatformIDs(count, platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    char text[256] = {};
    cl_device_id device = nullptr;
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof text, text, nullptr);
    if (std::string_view(text) != "Cruller") continue;
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr) != CL_SUCCESS) continue;
    if (clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof text, text, nullptr) == CL_SUCCESS) return text;
  }
  return "";
}

std::string describe(const cruller::drm::Node& node) {
  const cruller::gen::Device& hardware = node.hardware();
  const cruller::drm::PciAddress pci = node.pci_address();
  return fmt::format("{}{}\n", hardware.name, std::getenv("CRULLER_SIM") ? " (virtual)" : "") +
         fmt::format("  Family     {}, Gen{}\n", hardware.family,
                     static_cast<int>(hardware.generation) / 10.0) +
         fmt::format("  PCI        8086:{:04x} revision {} at {:04x}:{:02x}:{:02x}.{}\n", hardware.pci_id,
                     node.revision(), pci.domain, pci.bus, pci.device, pci.function) +
         fmt::format("  Node       {}\n", node.path()) +
         fmt::format("  Units      {} EUs in {} subslices, {} threads each, up to {} MHz\n", node.eus(),
                     node.subslices(), hardware.threads_per_eu, node.max_megahertz());
}

// What else decides how the driver programs it.
std::string describe_details(const cruller::drm::Node& node) {
  return fmt::format(
             "  Details    {} EUs in the smallest subslice, {} GiB of addresses, {}swizzled tiles, {} Hz "
             "timestamps\n",
             node.smallest_subslice(), node.address_space_bytes() >> 30, node.swizzles_tiles() ? "" : "no ",
             node.timestamp_hz()) +
         fmt::format("  Driver     Cruller {}+{}\n", cruller::version(), cruller::build_id());
}

void explain(const std::vector<std::string>& obstacles) {
  fmt::print("Cruller has no device.\n");
  for (const std::string& obstacle : obstacles) fmt::print("{}\n", obstacle);
  fmt::print("Without a GPU, programs can run on the virtual one, under cruller-sim.\n");
}

bool list(const cruller::drm::Node& node) {
  fmt::print("{}", describe(node));
  const std::string driver = loaded_driver_version();
  if (driver.empty()) {
    fmt::print(
        "The ICD loader does not offer Cruller. Install it, or set OCL_ICD_VENDORS to the path of "
        "cruller.icd.\n");
    return false;
  }
  fmt::print("  Driver     Cruller {}\n", driver);
  return true;
}

int misuse() {
  std::fputs(kUsage, stderr);
  return 2;
}

}  // namespace

int main(int count, char** arguments) try {
  constexpr option kOptions[] = {{"self-test", no_argument, nullptr, 's'},
                                 {"report", required_argument, nullptr, 'r'},
                                 {"time-limit", required_argument, nullptr, 't'},
                                 {"version", no_argument, nullptr, 'v'},
                                 {"help", no_argument, nullptr, 'h'},
                                 {}};
  bool tests = false;
  const char* report = nullptr;
  const char* limit = nullptr;
  for (int letter = 0; (letter = getopt_long(count, arguments, "h", kOptions, nullptr)) != -1;) {
    switch (letter) {
      case 's': tests = true; break;
      case 'r': report = optarg; break;
      case 't': limit = optarg; break;
      case 'v': fmt::print("cruller-info {}+{}\n", cruller::version(), cruller::build_id()); return 0;
      case 'h': std::fputs(kUsage, stdout); return 0;
      default: return misuse();
    }
  }
  char* rest = nullptr;
  const double seconds = std::strtod(limit ? limit : "30", &rest);
  if (optind != count || (!tests && (report || limit)) || *rest || !(seconds > 0)) return misuse();

  const cruller::drm::Discovery found = cruller::drm::discover();
  if (!found.node) {
    explain(found.obstacles);
    return 1;
  }
  if (!tests) return list(*found.node) ? 0 : 1;
  const std::string heading = describe(*found.node) + describe_details(*found.node);
  return cruller::self_test::run(report ? report : "cruller-report.txt", heading,
                                 std::chrono::duration<double>(seconds))
             ? 0
             : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "cruller-info: %s\n", error.what());
  return 1;
}
