#include "src/drm/discovery.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <i915_drm.h>

#include <system_error>

namespace cruller::drm {
namespace {

constexpr int kFirstRenderMinor = 128;

std::string unsupported(uint16_t pci_id) {
  const gen::UnsupportedPart part = gen::describe_unsupported(pci_id);
  return fmt::format("is 8086:{:04x}, {}, which Cruller does not support. {}", pci_id, part.family,
                     part.advice);
}

// Integrated graphics always has this address, and sysfs shows it whether or not a driver has taken it.
std::string why_there_is_no_node() {
  constexpr uint32_t kDisplayClass = 3;
  const std::string slot = "/sys/bus/pci/devices/0000:00:02.0";
  if (read_number(slot + "/vendor") != gen::kIntelVendorId ||
      read_number(slot + "/class").value_or(0) >> 16 != kDisplayClass) {
    return "There is no Intel GPU in /dev/dri. If the machine has one, enable it in the firmware, load i915 "
           "and pass /dev/dri into any container.";
  }
  const auto pci_id = static_cast<uint16_t>(read_number(slot + "/device").value_or(0));
  const gen::Device* hardware = gen::find_device(pci_id);
  if (!hardware) return "The integrated GPU " + unsupported(pci_id);
  if (access((slot + "/drm").c_str(), F_OK) == 0)
    return fmt::format("{} has no node in /dev/dri. Pass that folder into the container.", hardware->name);
  return fmt::format("{} has no kernel driver. Load i915, and boot without nomodeset.", hardware->name);
}

// What the kernel lacks, with the cure. Empty if nothing.
std::string_view kernel_obstacle(int descriptor, const gen::Device& hardware) {
  constexpr int kParserWithL3Registers = 4;
  if (hardware.has_command_parser &&
      parameter(descriptor, I915_PARAM_CMD_PARSER_VERSION) < kParserWithL3Registers) {
    return "does not let programs set up the GPU's cache: the kernel is too old. Use Linux 4.5 or later, "
           "without i915.enable_cmd_parser=0.";
  }
  if (!hardware.has_softpin) return {};
  if (!parameter(descriptor, I915_PARAM_HAS_EXEC_SOFTPIN).value_or(0))
    return "cannot pin buffers at fixed addresses: the kernel is too old. Use Linux 4.5 or later.";
  if (parameter(descriptor, I915_PARAM_HAS_ALIASING_PPGTT) < I915_GEM_PPGTT_FULL) {
    return "gives programs no GPU address space of their own. Use a newer kernel, and do not set "
           "i915.enable_ppgtt.";
  }
  return {};
}

// Returns the device behind an open node, or else says what is wrong with it.
const gen::Device* identify(int descriptor, std::string& obstacle) {
  if (const std::string name = driver_name(descriptor); name != "i915") {
    obstacle = name == "xe"
                   ? "is an Intel GPU of Gen12 or later, under xe, which Cruller does not support. Use "
                     "Intel's compute-runtime or Mesa's rusticl."
                   : fmt::format("belongs to {}, not to i915. Use that GPU's own OpenCL driver.", name);
    return nullptr;
  }
  const auto pci_id = static_cast<uint16_t>(parameter(descriptor, I915_PARAM_CHIPSET_ID).value_or(0));
  const gen::Device* hardware = gen::find_device(pci_id);
  if (!hardware) {
    obstacle = unsupported(pci_id);
    return nullptr;
  }
  obstacle = kernel_obstacle(descriptor, *hardware);
  return obstacle.empty() ? hardware : nullptr;
}

}  // namespace

Discovery discover() {
  Discovery found;
  for (int minor = kFirstRenderMinor; minor < kFirstRenderMinor + kMinors; ++minor) {
    const std::string path = fmt::format("/dev/dri/renderD{}", minor);
    // Opening another vendor's node would wake its GPU.
    const auto vendor = read_number(fmt::format("/sys/dev/char/226:{}/device/vendor", minor));
    if (vendor && *vendor != gen::kIntelVendorId) continue;

    Descriptor descriptor(open(path.c_str(), O_RDWR | O_CLOEXEC));
    const int error = errno;
    if (!descriptor && error == ENOENT) continue;
    std::string obstacle;
    if (!descriptor) {
      obstacle = fmt::format(
          "cannot be opened: {}. {}", std::generic_category().message(error),
          error == EACCES ? "Join the group that owns it, usually \"render\", and log in again."
          : error == EPERM
              ? "Allow this device in the container or the service: docker --device, systemd's DeviceAllow."
              : "See what the kernel's log says about i915.");
    } else if (const gen::Device* hardware = identify(descriptor.get(), obstacle)) {
      return {std::make_unique<Node>(std::move(descriptor), path, *hardware), {}};
    }
    found.obstacles.push_back(fmt::format("{} {}", path, obstacle));
  }
  if (found.obstacles.empty()) found.obstacles.push_back(why_there_is_no_node());
  return found;
}

}  // namespace cruller::drm
