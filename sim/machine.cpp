#include "sim/machine.hpp"

#include <fmt/core.h>

#include "sim/fault.hpp"

namespace cruller::sim {
namespace {

constexpr Rule kUnknownField{"unknown-field", "Mesa, gen90.xml: the bit is reserved, or is not modelled"};

}  // namespace

void check_known_bits(std::string_view name, std::span<const uint32_t> found,
                      std::span<const uint32_t> understood) {
  for (size_t i = 0; i < found.size(); ++i) {
    const uint32_t unknown = found[i] & ~understood[i];
    const bool is_sign_extension = unknown == 0xffff0000 && (found[i] & 0x8000) != 0;
    if (unknown != 0 && !is_sign_extension) {
      throw Fault(kUnknownField, fmt::format("{} sets the bits {:#010x} of its dword {}", name, unknown, i));
    }
  }
}

}  // namespace cruller::sim
