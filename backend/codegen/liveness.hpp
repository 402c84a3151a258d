// When each virtual register is live. Instruction number i, counted over all blocks, reads at time 2i and
// writes at time 2i + 1.
#pragma once

#include <vector>

#include "backend/codegen/machine.hpp"

namespace cruller::codegen {

using Time = uint32_t;

struct Range {
  Time start = 0;
  Time end = 0;          // One past the last.
  Vreg value = kNoVreg;  // Ranges with the same value hold the same bits where they overlap.
};
using Ranges = ir::SmallVector<Range, 2>;  // In order, and apart.

// Both take time by the shorter list, since a long one grows by a few ranges at a time.
void unite(Ranges& into, Ranges from);
bool interfere(const Ranges& a, const Ranges& b);

bool covers(const Ranges& ranges, Time time);

struct Liveness {
  explicit Liveness(const MachineFunction& function);

  Time end = 0;
  // When a lane that is active needs the value.
  std::vector<Ranges> lane;
  // When any lane does: also while lanes are parked with it.
  std::vector<Ranges> thread;
};

}  // namespace cruller::codegen
