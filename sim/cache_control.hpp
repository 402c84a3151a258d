// What a cache control (MOCS) value asks for.
#pragma once

#include "gen/device.hpp"

namespace cruller::sim {

bool stays_in_l3(const gen::Traits& traits, uint32_t mocs);
// Faults, under --strict, on a cache control value that bypasses the caches, or that Linux does not promise.
void check_cached(const gen::Traits& traits, uint32_t mocs, std::string_view what);

}  // namespace cruller::sim
