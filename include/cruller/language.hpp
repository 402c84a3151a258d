// The OpenCL C that the compiler accepts. The compiler defines a macro for each name here, and the driver
// advertises the same lists.
#pragma once

#include <cstdint>
#include <string_view>

namespace cruller {

struct LanguageVersion {
  uint32_t major = 0;
  uint32_t minor = 0;
};

// -cl-std=CL2.0 is accepted too, but not advertised: it would promise device-side enqueue.
inline constexpr LanguageVersion kLanguageVersions[] = {{1, 0}, {1, 1}, {1, 2}, {3, 0}};
inline constexpr LanguageVersion kDefaultLanguageVersion = {1, 2};

// Each is at version 1.0.0. Extensions of the API alone are the driver's own business.
inline constexpr std::string_view kLanguageExtensions[] = {
    "cl_khr_byte_addressable_store",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_3d_image_writes",
    "cl_khr_depth_images",
    "cl_khr_subgroups",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_subgroup_clustered_reduce",
    "cl_intel_subgroups",
    "cl_intel_subgroups_char",
    "cl_intel_subgroups_short",
    "cl_intel_subgroups_long",
    "cl_intel_required_subgroup_size",
};

// The optional features of OpenCL C 3.0.
inline constexpr std::string_view kLanguageFeatures[] = {
    "__opencl_c_int64",
    "__opencl_c_fp64",
    "__opencl_c_images",
    "__opencl_c_3d_image_writes",
    "__opencl_c_read_write_images",
    "__opencl_c_pipes",
    "__opencl_c_generic_address_space",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
};

inline constexpr uint32_t kSubGroupSizes[] = {8, 16, 32};

// A kernel that needs more than one of these fails to build.
inline constexpr uint32_t kMaxLocalBytes = 64 * 1024;
inline constexpr uint32_t kMaxPrivateBytes = 128 * 1024;  // For each work-item.

}  // namespace cruller
