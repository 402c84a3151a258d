// Branches. As on silicon, a lane that leaves the thread's path waits until the thread reaches its target.
#pragma once

#include "sim/eu/program.hpp"

namespace cruller::sim::eu {

enum class Place : uint8_t { Nowhere, Next, Jip, Uip, AfterUip };

struct BranchPlaces {
  Place jump;     // where the thread may go, if that is known before it runs
  Place parking;  // where the lanes that stay behind wait
};
BranchPlaces places_of(const gen::Traits& traits, const gen::Instruction& branch);

Handler branch_handler(const gen::Traits& traits, const gen::Instruction& branch);

// Takes back the lanes that wait at meeting point op->immediate.
const Op* meet(Thread& thread, const Op* op);

Fault bad_target(uint32_t address);

}  // namespace cruller::sim::eu
