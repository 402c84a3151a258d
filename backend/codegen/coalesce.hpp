// Merges the virtual registers that copies connect, wherever no lane needs both at once.
#pragma once

#include "backend/codegen/liveness.hpp"

namespace cruller::codegen {

// A cell is a set of virtual registers that will share their place, named by one of them. A bundle is a run
// of cells that must lie together, because they are a message's payload or response.
class Cells {
 public:
  explicit Cells(const MachineFunction& function);

  Vreg of(Vreg vreg) const;
  const Ranges& ranges(Vreg cell) const { return liveness_.thread[cell]; }
  Time end() const { return liveness_.end; }

  // Every cell that is ever live is in one of these. Some are empty.
  using Bundle = ir::SmallVector<Vreg, 1>;
  const std::vector<Bundle>& bundles() const { return bundles_; }

 private:
  void bundle_together(const std::vector<Vreg>& run);
  bool can_share(Vreg a, Vreg b) const;
  void try_to_merge(Vreg a, Vreg b);

  const MachineFunction& function_;
  Liveness liveness_;
  mutable std::vector<Vreg> parents_;
  std::vector<Bundle> bundles_;
  std::vector<Vreg> bundle_of_;  // By cell.
  // By cell: the sends that have it in one of two payloads.
  std::vector<ir::SmallVector<Time, 1>> split_sends_;
};

}  // namespace cruller::codegen
