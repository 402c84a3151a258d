// Lists the GPU that Cruller drives, or says why there is none and what to do.
#include <CL/cl.h>
#include <fmt/core.h>

#include <cstdlib>

#include "cruller/version.hpp"
#include "src/drm/node.hpp"

namespace {

constexpr const char* kUsage =
    "Usage: cruller-info [--help | --version]\n"
    "Lists the GPU that Cruller drives, or says why there is none and what to do.\n"
    "Exits with 0 if OpenCL programs can use it, and otherwise with 1.\n";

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

void describe(const cruller::drm::Node& node) {
  const cruller::gen::Device& hardware = node.hardware();
  const cruller::drm::PciAddress pci = node.pci_address();
  fmt::print("{}{}\n", hardware.name, std::getenv("CRULLER_SIM") ? " (virtual)" : "");
  fmt::print("  Family     {}, Gen{}\n", hardware.family, static_cast<int>(hardware.generation) / 10.0);
  fmt::print("  PCI        8086:{:04x} revision {} at {:04x}:{:02x}:{:02x}.{}\n", hardware.pci_id,
             node.revision(), pci.domain, pci.bus, pci.device, pci.function);
  fmt::print("  Node       {}\n", node.path());
  fmt::print("  Units      {} EUs in {} subslices, {} threads each, up to {} MHz\n", node.eus(),
             node.subslices(), hardware.threads_per_eu, node.max_megahertz());
}

int report() {
  const cruller::drm::Discovery found = cruller::drm::discover();
  if (!found.node) {
    fmt::print("Cruller has no device.\n");
    for (const std::string& obstacle : found.obstacles) fmt::print("{}\n", obstacle);
    fmt::print("Without a GPU, programs can run on the virtual one, under cruller-sim.\n");
    return 1;
  }
  describe(*found.node);
  const std::string driver = loaded_driver_version();
  if (driver.empty()) {
    fmt::print(
        "The ICD loader does not offer Cruller. Install it, or set OCL_ICD_VENDORS to the path of "
        "cruller.icd.\n");
    return 1;
  }
  fmt::print("  Driver     Cruller {}\n", driver);
  return 0;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count == 1) return report();
  const std::string_view option = count == 2 ? arguments[1] : "";
  if (option == "--version") {
    fmt::print("cruller-info {}+{}\n", cruller::version(), cruller::build_id());
    return 0;
  }
  const bool asked = option == "--help" || option == "-h";
  std::fputs(kUsage, asked ? stdout : stderr);
  return asked ? 0 : 2;
} catch (const std::exception& error) {
  std::fprintf(stderr, "cruller-info: %s\n", error.what());
  return 1;
}
