// A GPU with one object, for tests that write their own batches and states.
#pragma once

#include <gmock/gmock.h>

#include "sim/fault.hpp"
#include "sim/streamer/streamer.hpp"

namespace cruller::sim {

struct Bench {
  static constexpr uint64_t kBase = 0x7000'0000'0000;  // Of the object, and of every heap.
  static constexpr uint32_t kBytes = 0x100000;
  static constexpr gen::Generation kGeneration = gen::Generation::Gen9;

  explicit Bench(bool strict = true, std::string_view name = "skl")
      : gpu(Settings{.pci_id = gen::find_device(name)->pci_id}) {
    enforce_advisory_rules(strict);
  }

  template <class Word = uint32_t>
  Word& at(uint32_t offset) {
    return *reinterpret_cast<Word*>(&bytes[offset]);
  }

  void put(uint32_t offset, const auto& layout) {
    const auto dwords = gen::pack(kGeneration, layout);
    std::memcpy(&bytes[offset], dwords.data(), sizeof dwords);
  }

  std::vector<uint8_t> bytes = std::vector<uint8_t>(kBytes);
  AddressSpace memory{{{kBase, kBytes, bytes.data(), true}}};
  Gpu gpu;
};

// The report of the rule that `action` breaks, or nothing.
std::string report_of(auto&& action) {
  try {
    action();
  } catch (const Fault& fault) {
    return fault.what();
  }
  return "";
}

inline auto reports(std::string_view rule) {
  return testing::AllOf(testing::HasSubstr("rule broken: " + std::string(rule) + "\n"),
                        testing::HasSubstr("source: "));
}

}  // namespace cruller::sim
