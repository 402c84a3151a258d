#include "src/api/offers.hpp"

#include <fmt/core.h>

#include <span>

#include "cruller/spirv.hpp"
#include "cruller/version.hpp"
#include "src/core/compiler.hpp"

namespace cruller::api {
namespace {

constexpr cl_version kFirstVersion = CL_MAKE_VERSION(1, 0, 0);

constexpr std::string_view kApiExtensions[] = {
    "cl_khr_icd",
    "cl_khr_create_command_queue",
    "cl_khr_device_uuid",
    "cl_khr_extended_versioning",
    "cl_khr_external_memory",
    "cl_khr_external_memory_dma_buf",
    "cl_khr_image2d_from_buffer",
    "cl_khr_pci_bus_info",
    "cl_khr_suggested_local_work_size",
    "cl_intel_device_attribute_query",
    "cl_intel_planar_yuv",
    "cl_intel_va_api_media_sharing",
};

void add_names(Names& names, std::span<const std::string_view> more, cl_version version) {
  for (const std::string_view name : more) {
    cl_name_version& entry = names.emplace_back(cl_name_version{.version = version});
    name.copy(entry.name, sizeof entry.name - 1);
  }
}

}  // namespace

Names extensions(const core::Device* device) {
  constexpr std::string_view kUsm[] = {"cl_intel_unified_shared_memory"};
  Names names;
  add_names(names, kApiExtensions, kFirstVersion);
  add_names(names, (device ? Dialect::of(device->hardware()) : Dialect{}).extensions(), kFirstVersion);
  if (core::takes_spirv()) add_names(names, spirv::kExtensions, kFirstVersion);
  if (device && device->allocator.shares_addresses()) add_names(names, kUsm, kFirstVersion);
  // It cannot be tested on Bay Trail and Cherryview: see docs/sharing.md.
  constexpr std::string_view kGl[] = {"cl_khr_gl_sharing"};
  if (!device || device->hardware().has_llc || device->hardware().generation >= gen::Generation::Gen9)
    add_names(names, kGl, kFirstVersion);
  return names;
}

std::string joined(const Names& names) {
  std::string text;
  for (const cl_name_version& entry : names) text += (text.empty() ? "" : " ") + std::string(entry.name);
  return text;
}

Names language_versions() {
  Names names;
  for (const auto [major, minor] : kLanguageVersions)
    names.push_back({CL_MAKE_VERSION(major, minor, 0), "OpenCL C"});
  return names;
}

Names language_features(const Dialect& dialect) {
  Names names;
  add_names(names, dialect.features(), kOpenClVersion);
  return names;
}

Names intermediate_languages() {
  Names names;
  if (!core::takes_spirv()) return names;
  for (const auto [major, minor] : spirv::kVersions)
    names.push_back({CL_MAKE_VERSION(major, minor, 0), "SPIR-V"});
  return names;
}

std::string joined_with_versions(const Names& names) {
  std::string text;
  for (const auto& [version, name] : names) {
    text += fmt::format("{}{}_{}.{}", text.empty() ? "" : " ", name, CL_VERSION_MAJOR(version),
                        CL_VERSION_MINOR(version));
  }
  return text;
}

std::string version_text() { return fmt::format("OpenCL 3.0 Cruller {}", version()); }

}  // namespace cruller::api
