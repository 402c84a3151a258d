#include "src/drm/sharing.hpp"

#include <drm_fourcc.h>
#include <i915_drm.h>
#include <unistd.h>

namespace cruller::drm {

// A machine has at most one GPU of these generations, so its PCI id names it.
bool is_same_gpu(const Node& node, int descriptor) {
  return driver_name(descriptor) == "i915" &&
         parameter(descriptor, I915_PARAM_CHIPSET_ID) == node.hardware().pci_id;
}

std::optional<gen::Tiling> tiling_of_modifier(uint64_t modifier) {
  switch (modifier) {
    case DRM_FORMAT_MOD_LINEAR: return gen::Tiling::Linear;
    case I915_FORMAT_MOD_X_TILED: return gen::Tiling::X;
    case I915_FORMAT_MOD_Y_TILED: return gen::Tiling::Y;
    default: return std::nullopt;
  }
}

InheritedDescriptor::InheritedDescriptor(int number) : number_(number) { fstat(number, &file_); }

InheritedDescriptor::~InheritedDescriptor() {
  struct stat now{};
  if (fstat(number_, &now) == 0 && now.st_dev == file_.st_dev && now.st_ino == file_.st_ino) close(number_);
}

}  // namespace cruller::drm
