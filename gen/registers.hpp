// The render engine's memory-mapped registers that a batch reads or writes.
// Sources: Mesa's genxml (gen90.xml) and intel_l3_config.c; compute-runtime's gen9/reg_configs.h.
#pragma once

#include "gen/layout.hpp"

namespace cruller::gen {

inline constexpr uint32_t kTimestampRegister = 0x2358;  // 64 bits, of which kTimestampBits count.
inline constexpr uint32_t kTimestampBits = 36;
inline constexpr uint32_t kContextTimestampRegister = 0x23a8;
inline constexpr uint32_t kGeneralRegisters = 0x2600;            // Sixteen, of 64 bits.
inline constexpr uint32_t kDispatchDimensionRegisters = 0x2500;  // X, Y and Z.

// How L3 is divided.
struct L3Control {
  static constexpr std::string_view kName = "L3CNTLREG";
  static constexpr uint32_t kOffset = 0x7034;
  static constexpr uint32_t kDwords = 1;

  bool slm = false;
  uint32_t urb = 0;
  uint32_t read_only = 0;
  uint32_t data = 0;
  uint32_t shared = 0;

  void fields(auto&& row) {
    row("slm", slm, flag(0, 0));
    row("urb", urb, choice(0, 7, 1));
    row("read_only", read_only, choice(0, 17, 11));
    row("data", data, choice(0, 24, 18));
    row("shared", shared, choice(0, 31, 25));
  }
};

inline constexpr L3Control kL3WithSlm{.slm = true, .urb = 16, .shared = 48};
inline constexpr L3Control kL3WithoutSlm{.urb = 32, .shared = 64};

enum class Preemption : uint8_t { MidThread, ThreadGroup, Command };

struct PreemptionControl {
  static constexpr std::string_view kName = "CS_CHICKEN1";
  static constexpr uint32_t kOffset = 0x2580;
  static constexpr uint32_t kDwords = 1;

  Preemption preemption{};
  uint32_t preemption_mask = 3;  // A masked register: only the bits named in its upper half change.

  void fields(auto&& row) {
    row("preemption", preemption, choice(0, 2, 1));
    row("preemption_mask", preemption_mask, choice(0, 18, 17));
  }
};

}  // namespace cruller::gen
