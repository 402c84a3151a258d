#include "backend/codegen/coalesce.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace cruller::codegen {

Cells::Cells(const MachineFunction& function)
    : function_(function),
      liveness_(function),
      parents_(function.vregs.size()),
      bundles_(function.vregs.size()),
      split_sends_(function.vregs.size()) {
  std::iota(parents_.begin(), parents_.end(), 0);
  bundle_of_ = parents_;
  for (const Vreg vreg : parents_) {
    if (!ranges(vreg).empty()) bundles_[vreg] = {vreg};
  }

  struct Copy {
    unsigned loop_depth;
    Vreg dst;
    Vreg src;
    auto operator<=>(const Copy&) const = default;
  };
  std::vector<Copy> copies;
  Time send = 0;
  for (const MachineBlock& block : function.blocks) {
    for (const MachineInstruction& instruction : block.instructions) {
      if (function.is_copy(instruction))
        copies.push_back({block.loop_depth, instruction.dst_vreg, instruction.src_vregs[0]});
      for (const auto* run : {&instruction.address, &instruction.data, &instruction.response})
        bundle_together(*run);
      if (instruction.data.empty()) continue;
      for_each_read(instruction, [&](Vreg vreg, bool) { split_sends_[vreg].push_back(send); });
      ++send;
    }
  }
  std::ranges::sort(copies, std::greater());
  for (const Copy& copy : copies) try_to_merge(of(copy.dst), of(copy.src));
}

Vreg Cells::of(Vreg vreg) const {
  while (parents_[vreg] != vreg) vreg = parents_[vreg] = parents_[parents_[vreg]];
  return vreg;
}

void Cells::bundle_together(const std::vector<Vreg>& run) {
  for (size_t i = 1; i < run.size(); ++i) {
    bundles_[run[i]].clear();
    bundles_[run[0]].push_back(run[i]);
    bundle_of_[run[i]] = run[0];
  }
}

bool Cells::can_share(Vreg a, Vreg b) const {
  const VirtualRegister& first = function_.vregs[a];
  const VirtualRegister& second = function_.vregs[b];
  if (first.shape != second.shape || first.address != VirtualRegister::kAnywhere ||
      second.address != VirtualRegister::kAnywhere) {
    return false;
  }
  // The two payloads of a split send may not overlap, even if they are equal.
  if (std::ranges::find_first_of(split_sends_[a], split_sends_[b]) != split_sends_[a].end()) return false;
  const std::vector<Ranges>& live = first.shape.lane_bytes != 0 ? liveness_.lane : liveness_.thread;
  return !interfere(live[a], live[b]);
}

// Lays the bundle of one cell over that of the other, if it fits inside.
void Cells::try_to_merge(Vreg a, Vreg b) {
  if (bundle_of_[a] == bundle_of_[b]) return;
  if (bundles_[bundle_of_[a]].size() < bundles_[bundle_of_[b]].size()) std::swap(a, b);
  const Bundle& outer = bundles_[bundle_of_[a]];
  Bundle& inner = bundles_[bundle_of_[b]];
  const auto shift =
      (std::ranges::find(outer, a) - outer.begin()) - (std::ranges::find(inner, b) - inner.begin());
  if (shift < 0 || shift + inner.size() > outer.size()) return;
  for (size_t i = 0; i < inner.size(); ++i) {
    if (!can_share(outer[shift + i], inner[i])) return;
  }
  for (size_t i = 0; i < inner.size(); ++i) {
    const Vreg kept = outer[shift + i];
    const Vreg merged = inner[i];
    parents_[merged] = kept;
    unite(liveness_.lane[kept], std::exchange(liveness_.lane[merged], {}));
    unite(liveness_.thread[kept], std::exchange(liveness_.thread[merged], {}));
    split_sends_[kept].insert(split_sends_[kept].end(), split_sends_[merged].begin(),
                              split_sends_[merged].end());
  }
  inner.clear();
}

}  // namespace cruller::codegen
