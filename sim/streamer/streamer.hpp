// The render command streamer: executes one batch.
#pragma once

#include <string>

#include "sim/machine.hpp"
#include "sim/settings.hpp"
#include "sim/streamer/clocks.hpp"
#include "sim/streamer/context.hpp"

namespace cruller::sim {

// What all batches share.
struct Gpu {
  explicit Gpu(const Settings& chosen)
      : settings(chosen),
        device(*gen::find_device(chosen.pci_id)),
        fuses(device, chosen.fused),
        recorder(settings),
        clock(device),
        watchdog(chosen.watchdog_seconds) {}

  const Settings settings;
  const gen::Device& device;
  const Fuses fuses;
  Recorder recorder;
  GpuClock clock;
  Watchdog watchdog;
  uint64_t launching_batches = 0;  // So far.
};

// The batch did not finish, and the engine must be reset.
struct Hang : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Throws a Fault or a Hang. `objection` is that of Gen7's command parser.
void run_batch(Gpu& gpu, ContextState& context, const AddressSpace& memory, uint64_t start,
               std::string_view objection = {});

}  // namespace cruller::sim
