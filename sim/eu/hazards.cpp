#include "sim/eu/hazards.hpp"

#include <fmt/core.h>

#include "sim/eu/worker.hpp"

namespace cruller::sim::eu {
namespace {

using gen::Generation;
using enum gen::MessageKind;

constexpr Rule kSlmIndex{"slm-index", "Mesa, src/intel/compiler/elk/elk_fs.cpp, run_cs"};
constexpr Rule kIdleAddress{"idle-lane-address", "Intel Graphics Compiler, visa/Optimizer.cpp, resetA0"};
// Advisory, because the model does not know whether the read is of what was written.
constexpr Rule kSlmFence{"missing-slm-fence", "Mesa, src/intel/compiler/brw/brw_from_nir.cpp",
                         /*advisory=*/true};
constexpr Rule kRenderFence{"missing-render-cache-fence", "Mesa, src/intel/compiler/elk/elk_fs_nir.cpp",
                            /*advisory=*/true};

// The writes that have a fence of their own, as bits of Thread::unfenced.
enum Path : uint32_t { kNoPath = 0, kSlm = 1, kRenderCache = 2 };

const Op* note_write(Thread& thread, const Op* op) {
  thread.unfenced |= op->immediate;
  return next(thread, op);
}

const Op* note_fence(Thread& thread, const Op* op) {
  thread.unfenced &= ~op->immediate;
  return next(thread, op);
}

const Op* check_read(Thread& thread, const Op* op) {
  if ((thread.worker->unfenced_at_barrier() & op->immediate) == 0) return next(thread, op);
  thread.step = op->step;
  if (op->immediate == kSlm)
    throw Fault(kSlmFence, "a thread wrote SLM and reached the barrier before this read with no SLM fence");
  throw Fault(kRenderFence,
              "a thread wrote an image and reached the barrier before this read with no render cache fence");
}

const Op* check_slm_index(Thread& thread, const Op* op) {
  if ((thread.state[1] >> 8 & 0xF) == thread.worker->slm_index()) return next(thread, op);
  thread.step = op->step;
  throw Fault(
      kSlmIndex,
      "bits 27:24 of r0.0 were not copied to bits 11:8 of sr0.1, so the thread reaches another group's SLM");
}

const Op* check_idle_addresses(Thread& thread, const Op* op) {
  const gen::Instruction& instruction = op->step->instruction;
  const gen::Operand& source = instruction.src[0];
  for (unsigned row = 0; row < instruction.exec_size / source.region.width; ++row) {
    const unsigned subregister = (source.address_subregister + row) % 16;
    if (uint16_t(thread.address[subregister] + source.address_offset) < sizeof thread.grf) continue;
    thread.step = op->step;
    throw Fault(kIdleAddress,
                fmt::format("a0.{} points past the general registers, which even a disabled lane may not",
                            subregister));
  }
  return next(thread, op);
}

Path path_of(const gen::Traits& traits, const gen::Message& message) {
  const bool is_slm =
      (is_buffer_access(message.kind) || message.kind == Fence) && message.surface == gen::kSurfaceSlm;
  if (is_slm && traits.has_separate_slm_fence) return kSlm;
  const bool is_image = is_typed(message.kind) || is_media_block(message.kind) || message.render_cache;
  return is_image && !traits.has_second_data_port ? kRenderCache : kNoPath;
}

Handler fence_handler(const gen::Message& message) {
  if (message.kind == Fence) return note_fence;
  return writes_memory(message.kind) ? note_write : check_read;
}

}  // namespace

void lower_hazard_checks(const Step& step, const Translation& translation, std::vector<Op>& ops) {
  if (step.fault) return;
  const gen::Operand& first = step.instruction.src[0];
  if (step.generation >= Generation::Gen11 && first.indirect && first.region.vertical == gen::kAddressPerRow)
    ops.push_back({.run = check_idle_addresses, .step = &step});
  if (!step.message) return;
  const gen::Message& message = *step.message;
  if (step.generation == Generation::Gen75 && is_buffer_access(message.kind) &&
      message.surface == gen::kSurfaceSlm)
    ops.push_back({.run = check_slm_index, .step = &step});
  const Path path = path_of(*translation.traits, message);
  if (translation.advisory_rules && path != kNoPath)
    ops.push_back({.run = fence_handler(message), .step = &step, .immediate = path});
}

}  // namespace cruller::sim::eu
