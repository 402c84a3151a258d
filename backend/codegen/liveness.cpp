#include "backend/codegen/liveness.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

namespace cruller::codegen {
namespace {

void append(Ranges& ranges, const Range& range) {
  if (range.start == range.end) return;
  if (!ranges.empty() && ranges.back().value == range.value && ranges.back().end >= range.start) {
    ranges.back().end = std::max(ranges.back().end, range.end);
  } else {
    ranges.push_back(range);
  }
}

Ranges merged(const auto& a, const Ranges& b) {
  Ranges all;
  std::ranges::merge(a, b, std::back_inserter(all), {}, &Range::start, &Range::start);
  Ranges result;
  for (const Range& range : all) {
    if (result.empty() || result.back().end <= range.start || result.back().value == range.value) {
      append(result, range);
    } else {
      // Lanes hold different values here, so the whole equals neither.
      result.back() = {result.back().start, std::max(result.back().end, range.end), kNoVreg};
    }
  }
  return result;
}

// Those of `ranges` that touch the stretch of time which `other` spans.
std::ranges::subrange<Ranges::const_iterator> around(const Ranges& ranges, const Ranges& other) {
  if (other.empty()) return {ranges.end(), ranges.end()};
  return {std::ranges::lower_bound(ranges, other.front().start, {}, &Range::end),
          std::ranges::upper_bound(ranges, other.back().end, {}, &Range::start)};
}

// The hardware runs a wide instruction in halves, so the first half's result must not land on what the second
// still reads. That cannot happen if source and destination have one layout, since pairs are aligned.
bool may_share_with_result(const MachineFunction& function, const MachineInstruction& instruction,
                           size_t source) {
  if (instruction.exec_size == 1 || instruction.dst_vreg == kNoVreg) return true;
  const gen::Operand& operand = instruction.src[source];
  return function.vregs[instruction.src_vregs[source]].shape.bytes ==
             function.vregs[instruction.dst_vreg].shape.bytes &&
         operand.byte_address() == instruction.dst.byte_address() &&
         gen::source_element_offset(instruction, operand, 1) ==
             gen::destination_element_offset(instruction, 1);
}

struct Occurrence {
  BlockId block;
  Time end;  // Of the range that it needs.
  bool is_write;
  Vreg copy_of;
};

class Analysis {
 public:
  explicit Analysis(const MachineFunction& function)
      : function_(function),
        occurrences_(function.vregs.size()),
        values_(function.vregs.size()),
        live_in_(function.blocks.size(), kNoVreg),
        live_out_(function.blocks.size(), kNoVreg),
        written_(function.blocks.size(), kNoVreg) {
    std::iota(values_.begin(), values_.end(), 0);
    Time time = 0;
    for (BlockId id = 0; id < function.blocks.size(); ++id) {
      starts_.push_back(time);
      for (const MachineInstruction& instruction : function.blocks[id].instructions) {
        record(instruction, id, time);
        time += 2;
      }
    }
    starts_.push_back(time);
    // Registers are numbered as they were made, so a copy's source has its value by now.
    for (Vreg vreg = 0; vreg < values_.size(); ++vreg) {
      const auto& all = occurrences_[vreg];
      if (!function.vregs[vreg].is_phi && std::ranges::count_if(all, &Occurrence::is_write) == 1)
        values_[vreg] = value_written(vreg, all.front());
    }
  }

  Time end() const { return starts_.back(); }

  void find_ranges(Vreg vreg, Ranges& lane, Ranges& thread) {
    Ranges parked;
    auto occurrence = occurrences_[vreg].begin();
    for (const BlockId block : find_blocks(vreg)) {
      Range range{starts_[block], starts_[block], values_[vreg]};
      for (bool is_written = false; occurrence != occurrences_[vreg].end() && occurrence->block == block;
           ++occurrence) {
        if (occurrence->is_write && !std::exchange(is_written, true)) {
          append(lane, range);
          range = {occurrence->end - 1, 0,
                   function_.vregs[vreg].is_phi ? value_written(vreg, *occurrence) : values_[vreg]};
        }
        range.end = std::max(range.end, occurrence->end);
      }
      if (live_out_[block] == vreg) range.end = starts_[block + 1];
      append(lane, range);

      const BlockId since = function_.blocks[block].parked_since;
      if (live_in_[block] == vreg && since != kNoBlock)
        parked.push_back({starts_[since + 1], starts_[block], values_[vreg]});
    }
    std::ranges::sort(parked, {}, &Range::start);
    thread = merged(lane, parked);
  }

 private:
  void record(const MachineInstruction& instruction, BlockId block, Time time) {
    const bool is_gather = instruction.pseudo == Pseudo::Gather;
    for_each_read(instruction, [&](const Vreg& vreg, bool is_in_run) {
      const bool outlasts =
          is_in_run ? is_gather
                    : !may_share_with_result(function_, instruction, &vreg - instruction.src_vregs.data());
      occurrences_[vreg].push_back({block, time + (outlasts ? 2 : 1), false, kNoVreg});
    });
    for_each_write(instruction, [&](Vreg vreg, bool) {
      occurrences_[vreg].push_back(
          {block, time + 2, true, function_.is_copy(instruction) ? instruction.src_vregs[0] : kNoVreg});
    });
  }

  Vreg value_written(Vreg vreg, const Occurrence& write) const {
    if (write.copy_of == kNoVreg || function_.vregs[write.copy_of].is_phi) return vreg;
    const auto is_later_write = [&](const Occurrence& other) {
      return other.is_write && other.end > write.end;
    };
    return std::ranges::any_of(occurrences_[write.copy_of], is_later_write) ? vreg : values_[write.copy_of];
  }

  // Marks where `vreg` is live across edges, and returns in order all blocks in which it is live.
  const std::vector<BlockId>& find_blocks(Vreg vreg) {
    blocks_.clear();
    std::vector<BlockId> work;
    for (const Occurrence& occurrence : occurrences_[vreg]) {
      if (occurrence.is_write) written_[occurrence.block] = vreg;
      if (!blocks_.empty() && blocks_.back() == occurrence.block) continue;
      blocks_.push_back(occurrence.block);
      if (!occurrence.is_write) work.push_back(occurrence.block);
    }
    while (!work.empty()) {
      const BlockId block = work.back();
      work.pop_back();
      if (std::exchange(live_in_[block], vreg) == vreg) continue;
      blocks_.push_back(block);
      for (const BlockId predecessor : function_.blocks[block].predecessors) {
        live_out_[predecessor] = vreg;
        if (written_[predecessor] != vreg) work.push_back(predecessor);
      }
    }
    std::ranges::sort(blocks_);
    blocks_.erase(std::unique(blocks_.begin(), blocks_.end()), blocks_.end());
    return blocks_;
  }

  const MachineFunction& function_;
  std::vector<ir::SmallVector<Occurrence, 3>> occurrences_;
  std::vector<Vreg> values_;
  std::vector<Time> starts_;
  // By block: the last register for which each held.
  std::vector<Vreg> live_in_;
  std::vector<Vreg> live_out_;
  std::vector<Vreg> written_;
  std::vector<BlockId> blocks_;
};

}  // namespace

void unite(Ranges& into, Ranges from) {
  if (into.size() < from.size()) std::swap(into, from);
  const auto window = around(into, from);
  const Ranges replacement = merged(window, from);
  into.insert(into.erase(window.begin(), window.end()), replacement.begin(), replacement.end());
}

bool interfere(const Ranges& a, const Ranges& b) {
  if (a.size() < b.size()) return interfere(b, a);
  const auto window = around(a, b);
  for (auto x = window.begin(), y = b.begin(); x != window.end() && y != b.end();
       ++(x->end < y->end ? x : y)) {
    if (x->start < y->end && y->start < x->end && (x->value != y->value || x->value == kNoVreg)) return true;
  }
  return false;
}

bool covers(const Ranges& ranges, Time time) {
  const auto range = std::ranges::upper_bound(ranges, time, {}, &Range::end);
  return range != ranges.end() && range->start <= time;
}

Liveness::Liveness(const MachineFunction& function)
    : lane(function.vregs.size()), thread(function.vregs.size()) {
  Analysis analysis(function);
  end = analysis.end();
  for (Vreg vreg = 0; vreg < function.vregs.size(); ++vreg)
    analysis.find_ranges(vreg, lane[vreg], thread[vreg]);
}

}  // namespace cruller::codegen
