// Sources: Skylake PRM volume 4, "Configurations"; Mesa's intel_device_info.c and iris_pci_ids.h.
#include "gen/device.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace cruller::gen {
namespace {

constexpr Traits kSkylake{
    .generation = Generation::Gen9,
    .family = "Skylake",
    .has_half = true,
    .has_double = true,
    .has_int64 = true,
    .has_dword_multiply = true,
    .has_split_send = true,
    .address_bits = 48,
    .has_softpin = true,
    .has_llc = true,
    .slm_in_l3 = true,
    .slm_bytes = 64 << 10,
    .min_slm_bytes = 1 << 10,
    .min_scratch_bytes = 1 << 10,
    .max_scratch_bytes = 2 << 20,
    .scratch_ids_per_subslice = 56,
    .scratch_subslices_per_slice = 4,
    .has_cross_thread_payload = true,
    .threads_per_eu = 7,
    .timestamp_hz = 12'000'000,
};

constexpr Topology kGen9Gt1{.slices = 1, .subslices_per_slice = 2, .eus_per_subslice = 6, .l3_banks = 2};
constexpr Topology kGen9Gt2{.slices = 1, .subslices_per_slice = 3, .eus_per_subslice = 8, .l3_banks = 4};
constexpr Topology kGen9Gt3{.slices = 2, .subslices_per_slice = 3, .eus_per_subslice = 8, .l3_banks = 8};
constexpr Topology kGen9Gt4{.slices = 3, .subslices_per_slice = 3, .eus_per_subslice = 8, .l3_banks = 12};

constexpr auto kDevices = std::to_array<Device>({
    {kSkylake, kGen9Gt1, 0x1902, "Intel(R) HD Graphics 510"},
    {kSkylake, kGen9Gt1, 0x1906, "Intel(R) HD Graphics 510"},
    {kSkylake, kGen9Gt1, 0x190a, "Intel(R) HD Graphics"},
    {kSkylake, kGen9Gt1, 0x190b, "Intel(R) HD Graphics 510"},
    {kSkylake, kGen9Gt1, 0x190e, "Intel(R) HD Graphics"},
    {kSkylake, kGen9Gt2, 0x1912, "Intel(R) HD Graphics 530"},
    {kSkylake, kGen9Gt2, 0x1913, "Intel(R) HD Graphics"},
    {kSkylake, kGen9Gt2, 0x1915, "Intel(R) HD Graphics"},
    {kSkylake, kGen9Gt2, 0x1916, "Intel(R) HD Graphics 520"},
    {kSkylake, kGen9Gt2, 0x1917, "Intel(R) HD Graphics"},
    {kSkylake, kGen9Gt2, 0x191a, "Intel(R) HD Graphics"},
    {kSkylake, kGen9Gt2, 0x191b, "Intel(R) HD Graphics 530"},
    {kSkylake, kGen9Gt2, 0x191d, "Intel(R) HD Graphics P530"},
    {kSkylake, kGen9Gt2, 0x191e, "Intel(R) HD Graphics 515"},
    {kSkylake, kGen9Gt2, 0x1921, "Intel(R) HD Graphics 520"},
    {kSkylake, kGen9Gt3, 0x1923, "Intel(R) HD Graphics 535"},
    {kSkylake, kGen9Gt3, 0x1926, "Intel(R) Iris(R) Graphics 540"},
    {kSkylake, kGen9Gt3, 0x1927, "Intel(R) Iris(R) Graphics 550"},
    {kSkylake, kGen9Gt4, 0x192a, "Intel(R) HD Graphics"},
    {kSkylake, kGen9Gt3, 0x192b, "Intel(R) Iris(R) Graphics 555"},
    {kSkylake, kGen9Gt3, 0x192d, "Intel(R) Iris(R) Graphics P555"},
    {kSkylake, kGen9Gt4, 0x1932, "Intel(R) Iris(R) Pro Graphics 580"},
    {kSkylake, kGen9Gt4, 0x193a, "Intel(R) Iris(R) Pro Graphics P580"},
    {kSkylake, kGen9Gt4, 0x193b, "Intel(R) Iris(R) Pro Graphics 580"},
    {kSkylake, kGen9Gt4, 0x193d, "Intel(R) Iris(R) Pro Graphics P580"},
});

constexpr auto kShortNames = std::to_array<ShortName>({
    {"skl", 0x1912},
    {"skl-gt1", 0x1902},
    {"skl-gt3", 0x1926},
    {"skl-gt4", 0x193b},
});

}  // namespace

std::span<const Device> devices() { return kDevices; }

std::span<const ShortName> short_names() { return kShortNames; }

const Device* find_device(uint16_t pci_id) {
  const auto* found = std::ranges::find(kDevices, pci_id, &Device::pci_id);
  return found == kDevices.end() ? nullptr : found;
}

const Device* find_device(std::string_view name) {
  if (name.starts_with("0x")) {
    uint16_t pci_id = 0;
    const char* last = name.data() + name.size();
    const auto [end, error] = std::from_chars(name.data() + 2, last, pci_id, 16);
    return error == std::errc{} && end == last ? find_device(pci_id) : nullptr;
  }
  const auto* found = std::ranges::find(kShortNames, name, &ShortName::name);
  return found == kShortNames.end() ? nullptr : find_device(found->pci_id);
}

}  // namespace cruller::gen
