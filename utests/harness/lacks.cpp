#include "utests/harness/lacks.hpp"

#include <algorithm>

#include "utests/harness/opencl.hpp"

namespace cruller::harness {
namespace {

enum Parts : uint8_t {
  kGen7 = 1,  // With Haswell.
  kGen8 = 2,
  kGen11 = 4,
  kSmallAddressSpace = 8,  // Gen7, Cherryview, Elkhart Lake and Jasper Lake.
};

struct Lack {
  std::string_view what;  // As it is given to require().
  uint8_t parts;
};

constexpr Lack kLacks[] = {
    {"cl_khr_fp64", kGen7 | kGen11},
    {"cl_khr_int64_extended_atomics", kGen7},
    {"correctly rounded division", kGen7},
    {"__opencl_c_read_write_images", kGen7 | kGen8},
    {"SVM", kSmallAddressSpace},
    {"cl_intel_unified_shared_memory", kSmallAddressSpace},
    {"a buffer above 2 GiB", kGen7 | kGen8},
};

uint8_t parts_of(const Device& tested) {
  const cl_uint generation = CL_VERSION_MAJOR(tested.get<cl_version>(CL_DEVICE_IP_VERSION_INTEL));
  const cl_uint family = tested.get<cl_uint>(CL_DEVICE_ID_INTEL) >> 8;
  const bool small = generation == 7 || family == 0x22 || family == 0x45 || family == 0x4e;
  return (generation == 7 ? kGen7 : 0) | (generation == 8 ? kGen8 : 0) | (generation == 11 ? kGen11 : 0) |
         (small ? kSmallAddressSpace : 0);
}

}  // namespace

bool is_expected_skip(std::string_view why) {
  return std::ranges::any_of(kLacks, [&](const Lack& lack) {
    return why == "needs " + std::string(lack.what) && (lack.parts & parts_of(device())) != 0;
  });
}

}  // namespace cruller::harness
