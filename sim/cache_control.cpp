#include "sim/cache_control.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "gen/states.hpp"
#include "sim/fault.hpp"

namespace cruller::sim {
namespace {

constexpr Rule kUncached{"uncached-mocs", "Linux, i915_drm.h: i915_mocs_table_index", true};

}  // namespace

// Linux's intel_mocs.c fills the unused entries of its table like the page table's entry, which L3 holds.
bool stays_in_l3(const gen::Traits& traits, uint32_t mocs) {
  if (!traits.has_mocs_table) return (mocs & (traits.generation == gen::Generation::Gen8 ? 0x10 : 1)) != 0;
  constexpr std::array kGen11Bypasses{3U, 5U, 6U, 8U, 10U, 12U, 14U, 62U, 63U};
  const uint32_t index = mocs >> 1;
  return index != 0 &&
         (traits.generation < gen::Generation::Gen11 || std::ranges::count(kGen11Bypasses, index) == 0);
}

void check_cached(const gen::Traits& traits, uint32_t mocs, std::string_view what) {
  const bool is_promised = traits.generation != gen::Generation::Gen9 || mocs <= gen::kMocsCached;
  if ((is_promised && stays_in_l3(traits, mocs)) || !enforced(kUncached)) return;
  throw Fault(kUncached,
              fmt::format("{} has the cache control value {}, which does not keep it in L3", what, mocs));
}

}  // namespace cruller::sim
