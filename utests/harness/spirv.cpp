#include "utests/harness/spirv.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <sstream>

#include "utests/harness/temporary_folder.hpp"

namespace cruller::harness {
namespace {

std::string contents(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// Tells Clang what the device has.
std::string device_options() {
  std::string features = "-all";
  std::string macros;
  std::istringstream extensions(device().get<std::string>(CL_DEVICE_EXTENSIONS));
  for (std::string name; extensions >> name;) {
    features += ",+" + name;
    macros += " -D" + name;
  }
  for (const cl_name_version& feature :
       device().get<std::vector<cl_name_version>>(CL_DEVICE_OPENCL_C_FEATURES))
    features += std::string(",+") + feature.name;
  return fmt::format("-target spir{} -Xclang -cl-ext={}{}",
                     device().get<cl_uint>(CL_DEVICE_ADDRESS_BITS) == 64 ? "64" : "", features, macros);
}

}  // namespace

Build try_build_through_spirv(const std::string& source, const std::string& options) {
  const TemporaryFolder folder("utest-spirv");
  std::ofstream(folder.path() + "/in.cl") << source;
  // Only the slow header declares Intel's functions.
  const char* header =
      source.find("intel_sub_group") != std::string::npos ? "-include opencl-c.h -cl-no-stdinc" : "";
  const std::string command = fmt::format(
      "unset LD_PRELOAD; cd '{}' && exec 2>log && clang-15 -c -emit-llvm -O0 -Xclang -no-opaque-pointers "
      "{} {} {} in.cl "
      "&& llvm-spirv-15 --spirv-max-version=1.3 --spirv-ext=+SPV_INTEL_subgroups in.bc",
      folder.path(), device_options(), header, options);
  // NOLINTNEXTLINE(bugprone-command-processor): the shell splits the options.
  if (std::system(command.c_str()) != 0)
    return {{}, CL_BUILD_PROGRAM_FAILURE, contents(folder.path() + "/log")};

  const std::string module = contents(folder.path() + "/in.spv");
  Handle program(clCreateProgramWithIL(device().context, module.data(), module.size(), Checked()));
  const cl_int status = clBuildProgram(program, 1, &device().id, options.c_str(), nullptr, nullptr);
  auto log = info<std::string>(clGetProgramBuildInfo, program, device().id, CL_PROGRAM_BUILD_LOG);
  return {std::move(program), status, std::move(log)};
}

}  // namespace cruller::harness
