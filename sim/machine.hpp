// The GPU as one batch sees it, and reading states from its memory.
#pragma once

#include <cstring>
#include <span>

#include "gen/layout.hpp"
#include "sim/address_space.hpp"
#include "sim/fuses.hpp"
#include "sim/recorder.hpp"

namespace cruller::sim {

// Faults on a set bit that no field of the layout covers: the model would be ignoring it.
void check_known_bits(std::string_view name, std::span<const uint32_t> found,
                      std::span<const uint32_t> understood);

// What every part of the model needs while a batch runs.
struct Machine {
  const gen::Device& device;
  const Fuses& fuses;
  const AddressSpace& memory;
  Recorder& recorder;

  template <class State>
  [[nodiscard]] State read_state(uint64_t address) const {
    gen::Dwords<State> dwords{};
    const size_t bytes = 4 * gen::dwords_of<State>(device.generation);
    std::memcpy(dwords.data(), memory.readable(address, bytes, State::kName), bytes);
    const auto state = gen::unpack<State>(device.generation, dwords);
    recorder.layout(device.generation, address, state);
    check_known_bits(State::kName, dwords, gen::pack(device.generation, state));
    return state;
  }
};

}  // namespace cruller::sim
