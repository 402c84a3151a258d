// What the device says of itself agrees with itself, and with the compiler.
#include "utests/runtime/runtime.hpp"

namespace cruller::harness {

UTEST(runtime_queries_of_optional_features_agree) {
  const auto number = [](cl_device_info name) { return device().get<cl_uint>(name); };
  const bool doubles = device().has("cl_khr_fp64");
  EXPECT_EQ(device().get<cl_device_fp_config>(CL_DEVICE_DOUBLE_FP_CONFIG) != 0, doubles);
  EXPECT_EQ(number(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE) != 0, doubles);
  EXPECT_EQ(number(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE) != 0, doubles);
  EXPECT_EQ(device().has("__opencl_c_fp64"), doubles);
  EXPECT_EQ(device().has("__opencl_c_read_write_images"), number(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS) != 0);
}

UTEST(runtime_compiler_has_what_the_device_advertises) {
  std::string source = "typedef char size[sizeof(size_t) * 8 == " +
                       std::to_string(device().get<cl_uint>(CL_DEVICE_ADDRESS_BITS)) + " ? 1 : -1];\n";
  for (const std::string name : {"cl_khr_fp16", "cl_khr_fp64", "cl_khr_int64_base_atomics",
                                 "__opencl_c_int64", "__opencl_c_fp64", "__opencl_c_read_write_images"}) {
    source.append(device().has(name) ? "#ifndef " : "#ifdef ").append(name);
    source.append("\n#error ").append(name).append("\n#endif\n");
  }
  const Build build = try_build(source + "kernel void nothing() {}", "-cl-std=CL3.0");
  EXPECT_EQ(build.status, CL_SUCCESS) << build.log;
}

UTEST(runtime_device_identity) {
  for (const char* name :
       {"cl_intel_device_attribute_query", "cl_khr_device_uuid", "cl_khr_pci_bus_info", "cl_khr_icd"})
    require(name);
  const auto number = [](cl_device_info name) { return device().get<cl_uint>(name); };
  EXPECT_GE(number(CL_DEVICE_NUM_SLICES_INTEL) * number(CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL) *
                number(CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL),
            number(CL_DEVICE_MAX_COMPUTE_UNITS));
  const auto uuid = device().get<std::array<cl_ushort, 8>>(CL_DEVICE_UUID_KHR);
  EXPECT_EQ(uuid[0], number(CL_DEVICE_VENDOR_ID));
  EXPECT_EQ(uuid[1], number(CL_DEVICE_ID_INTEL));
  EXPECT_EQ(device().get<cl_device_pci_bus_info_khr>(CL_DEVICE_PCI_BUS_INFO_KHR).pci_device, 2);
  char small[2];
  EXPECT_EQ(clGetDeviceInfo(device().id, CL_DEVICE_NAME, sizeof small, small, nullptr), CL_INVALID_VALUE);
}

UTEST(runtime_extended_versioning) {
  require("cl_khr_extended_versioning");
  std::string names;
  for (const cl_name_version& entry :
       device().get<std::vector<cl_name_version>>(CL_DEVICE_EXTENSIONS_WITH_VERSION_KHR)) {
    names += std::string(names.empty() ? "" : " ") + entry.name;
  }
  EXPECT_EQ(names, device().get<std::string>(CL_DEVICE_EXTENSIONS));
  EXPECT_EQ(device().get<cl_version>(CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR), CL_MAKE_VERSION(1, 2, 0));
}

}  // namespace cruller::harness
