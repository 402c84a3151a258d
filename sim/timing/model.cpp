#include "sim/timing/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "gen/isa/disassemble.hpp"
#include "gen/isa/encoding.hpp"

namespace cruller::sim::timing {
namespace {

using gen::kCacheLineBytes;
using gen::MessageKind;

uint64_t divide_up(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

void keep_distinct(std::vector<uint64_t>& values) {
  if (!std::ranges::is_sorted(values)) std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

// How many lanes meet on one dword, at most.
unsigned most_repeats(std::vector<uint64_t>& dwords) {
  std::ranges::sort(dwords);
  unsigned most = 0;
  unsigned run = 0;
  for (size_t i = 0; i < dwords.size(); ++i) {
    run = i != 0 && dwords[i] == dwords[i - 1] ? run + 1 : 1;
    most = std::max(most, run);
  }
  return most;
}

}  // namespace

Model::Model(const gen::Device& device, const Machine& machine, const GroupShape& shape,
             std::vector<Line> kernel)
    : device_(device),
      machine_(machine),
      shape_(shape),
      kernel_(std::move(kernel)),
      tallies_(kernel_.size()),
      clocks_(shape.threads),
      l3_(divide_up(machine.subslices, kSubslicesPerSlice) * kL3BytesPerSlice / kCacheLineBytes / kWays) {
  for (const Line& line : kernel_) costs_.push_back(cost_of(line.instruction));
}

void Model::start_thread(unsigned thread) { clocks_[thread] = {.previous_line = ~0U}; }

void Model::issue(unsigned thread, unsigned line) {
  if (line >= kernel_.size()) return;
  Clock& clock = clocks_[thread];
  const Cost& cost = costs_[line];
  uint64_t start = clock.now;
  // A jump empties the thread's instruction queue.
  if (line != clock.previous_line + 1) start += costs_[clock.previous_line].latency;
  const auto wait_for = [&](const auto& all) {
    for (const Registers& registers : all) {
      for (unsigned i = 0; i < registers.count; ++i)
        start = std::max(start, clock.ready[registers.first + i]);
    }
  };
  wait_for(cost.reads);
  if (!kernel_[line].instruction.no_dependency_check) wait_for(cost.writes);

  ++tallies_[line].count;
  tallies_[line].stalls += start - clock.now;
  clock.previous_line = line;
  clock.now = start + cost.issue;
  for (const Registers& registers : cost.writes)
    std::fill_n(&clock.ready[registers.first], registers.count, clock.now + cost.latency);
}

void Model::touch_slm(uint64_t address, unsigned size) {
  in_slm_ = true;
  for (uint64_t dword = address / 4; dword <= (address + size - 1) / 4; ++dword) dwords_.push_back(dword);
}

void Model::touch_memory(uint64_t address, unsigned size, bool writes, bool cached) {
  writes_ = writes;
  cached_ = cached;
  dwords_.push_back(address / 4);
  for (uint64_t line = address / kCacheLineBytes; line <= (address + size - 1) / kCacheLineBytes; ++line) {
    if (lines_.empty() || lines_.back() != line) lines_.push_back(line);
  }
}

bool Model::look_up(uint64_t line, bool writes) {
  std::array<uint64_t, kWays>& set = l3_[(line ^ line >> 9 ^ line >> 18) % l3_.size()];
  auto* way = std::find_if(set.begin(), set.end() - 1, [&](uint64_t entry) { return entry / 2 == line + 1; });
  const bool hit = *way / 2 == line + 1;
  const bool was_dirty = hit && *way % 2 != 0;
  // A line is paid for when a read brings it in, and when a write means that it will have to go out.
  memory_lines_ += (writes ? !was_dirty : !hit) ? 1 : 0;
  std::shift_right(set.begin(), way + 1, 1);
  set[0] = (line + 1) * 2 + (writes || was_dirty ? 1 : 0);
  return hit;
}

unsigned Model::serve_slm(bool atomic) {
  // Lanes that share a dword share the access, unless it is atomic.
  if (!atomic) keep_distinct(dwords_);
  std::array<unsigned, kSlmBanks> load{};
  for (const uint64_t dword : dwords_) ++load[dword % kSlmBanks];
  const unsigned clocks = std::ranges::max(load);
  slm_clocks_ += clocks;
  return kSlmLatency + clocks;
}

unsigned Model::serve_memory(unsigned payload_clocks, bool atomic) {
  keep_distinct(lines_);
  bool missed = !cached_ && !lines_.empty();
  if (cached_) {
    for (const uint64_t line : lines_) missed |= !look_up(line, writes_);
  } else {
    memory_lines_ += lines_.size();
  }
  const unsigned clocks =
      std::max({unsigned(lines_.size()), payload_clocks, atomic ? most_repeats(dwords_) : 0});
  port_clocks_ += clocks;
  return (missed ? kMemoryLatency : kL3Latency) + clocks;
}

void Model::complete_message(unsigned thread, unsigned line, const gen::Message& message) {
  const MessageKind kind = message.kind;
  unsigned latency = 0;
  if (kind == MessageKind::Sampler) {
    sampler_clocks_ += message.simd / kTexelsPerClock;
    latency = kSamplerLatency;
  } else if (in_slm_) {
    latency = serve_slm(kind == MessageKind::Atomic);
  } else if (kind < MessageKind::Sampler) {
    const gen::MessageLengths lengths = lengths_of(message);
    latency = serve_memory(
        divide_up(std::max(lengths.data, lengths.response) * gen::kRegisterBytes, kCacheLineBytes),
        kind == MessageKind::Atomic);
  }
  cache_lines_ += lines_.size();
  tallies_[line].cache_lines += lines_.size();
  dwords_.clear();
  lines_.clear();
  in_slm_ = false;

  Clock& clock = clocks_[thread];
  const Registers& response = costs_[line].writes[0];
  std::fill_n(&clock.ready[response.first], response.count, clock.now + latency);
}

void Model::arrive_at_barrier(unsigned thread, bool last) {
  barrier_time_ = std::max(barrier_time_, clocks_[thread].now);
  if (!last) return;
  for (Clock& clock : clocks_) {
    const uint64_t released = std::max(clock.now, barrier_time_ + kBarrierLatency);
    tallies_[clock.previous_line].stalls += released - clock.now;
    clock.now = released;
  }
  barrier_time_ = 0;
}

void Model::end_thread(unsigned thread) {
  thread_clocks_ += clocks_[thread].now;
  longest_thread_ = std::max(longest_thread_, clocks_[thread].now);
}

void Model::end_group() { ++groups_; }

unsigned Model::resident_threads() const {
  const unsigned per_subslice = machine_.eus_per_subslice * machine_.threads_per_eu;
  if (!shape_.has_barrier && shape_.slm_bytes == 0) return machine_.subslices * per_subslice;
  // Such a group stays within one subslice.
  unsigned groups = per_subslice / shape_.threads;
  if (shape_.has_barrier) groups = std::min(groups, kBarriersPerSubslice);
  if (shape_.slm_bytes != 0) groups = std::min(groups, kSlmBytesPerSubslice / shape_.slm_bytes);
  return machine_.subslices * std::max(groups, 1U) * shape_.threads;
}

std::array<Model::Bound, 7> Model::bounds() const {
  double fpu = 0;
  double math = 0;
  for (size_t i = 0; i < kernel_.size(); ++i) {
    fpu += double(tallies_[i].count) * costs_[i].fpu;
    math += double(tallies_[i].count) * costs_[i].math;
  }
  const uint64_t groups = std::max<uint64_t>(groups_, 1);
  const uint64_t threads = groups * shape_.threads;
  const uint64_t resident = std::min<uint64_t>(threads, resident_threads());
  const uint64_t pieces = shape_.has_barrier || shape_.slm_bytes != 0 ? groups : threads;
  // The busiest unit's share of the work, when whole threads or groups are dealt out.
  const double subslice = double(divide_up(pieces, machine_.subslices)) / double(pieces);
  const uint64_t eus = std::min<uint64_t>(resident, machine_.subslices * machine_.eus_per_subslice);
  const double eu =
      std::max(double(divide_up(threads, eus)) / double(threads), subslice / machine_.eus_per_subslice);
  const double memory_bytes_per_clock = kMemoryBytesPerSecond / (machine_.clock_mhz * 1e6);
  return {{{"latency", std::max(double(thread_clocks_) / double(resident), double(longest_thread_))},
           {"FPUs", fpu / kFpusPerEu * eu},
           {"math unit", math * eu},
           {"data port", double(port_clocks_) * subslice},
           {"shared local memory", double(slm_clocks_) * subslice},
           {"sampler", double(sampler_clocks_) * subslice},
           {"memory", double(memory_lines_) * kCacheLineBytes / memory_bytes_per_clock}}};
}

uint64_t Model::cycles() const {
  return uint64_t(std::ceil(std::ranges::max(bounds(), {}, &Bound::cycles).cycles));
}

std::string Model::profile() const {
  std::string text = fmt::format("{} modelled cycles, the largest of:", cycles());
  for (const Bound& bound : bounds())
    text += fmt::format("{} {} {:.0f}", text.ends_with(':') ? "" : ",", bound.name, std::ceil(bound.cycles));
  text += fmt::format("\n{:>11} {:>12} {:>11} {:>6}\n", "count", "stalls", "cache lines", "byte");
  for (size_t i = 0; i < kernel_.size(); ++i) {
    const Line& line = kernel_[i];
    const Tally& tally = tallies_[i];
    text +=
        fmt::format("{:>11} {:>12} {:>11} {:>6}  {}\n", tally.count, tally.stalls,
                    tally.cache_lines != 0 ? std::to_string(tally.cache_lines) : "", line.address,
                    gen::to_string(device_, line.instruction, line.address, line.size == gen::kCompactBytes));
  }
  return text;
}

}  // namespace cruller::sim::timing
