// The workaround numbers are those of the Skylake PRM, volume 16. "crocus" and "iris" are Mesa's
// crocus_state.c and iris_state.c.
#include "src/gpu/pipeline.hpp"

#include "gen/registers.hpp"
#include "gen/states.hpp"

namespace cruller::gpu::pipeline {
namespace {

using enum gen::Generation;

// The walker's payload passes through the URB. These are compute-runtime's (preamble_bdw_and_later.inl).
constexpr uint32_t kUrbEntries = 1;
constexpr uint32_t kUrbEntryRegisters = 0x782;

struct Setting {
  gen::Generation generation;
  gen::LoadRegisterImmediate write;
};

constexpr Setting kSettings[] = {
    // Round-robin issue lets every sub-group make progress while another spins (compute-runtime's
    // reg_configs.h).
    {Gen9, {.offset = 0xe404, .value = 0x100}},
    {Gen11, {.offset = 0xe48c, .value = 0xc0004}},
    // The data port need not snoop the CPU (the same source), and samples need no header (iris).
    {Gen11, {.offset = 0xe5f4, .value = 0x100010}},
    {Gen11, {.offset = 0xe18c, .value = 0x200020}},
};

template <class Register>
void write_register(Batch& batch, const Register& value) {
  batch.emit(gen::LoadRegisterImmediate{.offset = Register::kOffset,
                                        .value = gen::pack(batch.hardware().generation, value)[0]});
}

// Before Gen9 a stall must come with a flush, a write or this other stall (crocus).
void invalidate(Batch& batch, gen::PipeControl command) {
  command.cs_stall = true;
  command.stall_at_pixel_scoreboard = batch.hardware().generation < Gen9;
  batch.emit(command);
}

// Invalidation happens when a command is parsed, not after its stall, so a flush must come separately first.
void invalidate_all(Batch& batch) {
  invalidate(batch, {.state_cache_invalidate = true,
                     .constant_cache_invalidate = true,
                     .texture_cache_invalidate = true,
                     .instruction_cache_invalidate = true});
}

}  // namespace

// Before Gen9 no driver orders walkers without a flush, and Ivy Bridge writes images to the render cache.
void stall(Batch& batch) {
  if (batch.hardware().generation < Gen9) return flush(batch);
  batch.emit(gen::PipeControl{.cs_stall = true});
}

void flush(Batch& batch) {
  batch.emit(gen::PipeControl{
      .depth_cache_flush = true, .data_cache_flush = true, .render_target_flush = true, .cs_stall = true});
}

void invalidate_textures(Batch& batch) { invalidate(batch, {.texture_cache_invalidate = true}); }

void post(Batch& batch, gen::PostSync what, uint32_t offset, uint64_t value) {
  stall(batch);  // 0673.
  const gen::PipeControl command{
      .data_cache_flush = what == gen::PostSync::WriteImmediate,
      .post_sync = what,
      .cs_stall = true,
      .address = batch.state_buffer().address + offset,
      .value = value,
  };
  batch.emit(command, &batch.state_buffer(), &gen::PipeControl::address);
}

void select(Batch& batch) {
  const gen::Device& hardware = batch.hardware();
  if (hardware.generation == Gen8 || hardware.generation == Gen9)
    batch.emit(gen::ColorCalcStatePointers{});  // 0642.
  flush(batch);
  invalidate_all(batch);
  batch.emit(gen::PipelineSelect{
      .pipeline = gen::Pipeline::Gpgpu,
      .media_sampler_clock_gate = true,
      .mask = gen::PipelineSelect::kPipelineMask | gen::PipelineSelect::kClockGateMask,
  });
  if (!hardware.has_preemption_control) return;
  // By default the GPU yields only between walkers, and i915 resets an engine that takes too long to yield.
  stall(batch);
  write_register(batch, gen::PreemptionControl{.preemption = gen::Preemption::ThreadGroup});
  if (hardware.has_barrier_mode) write_register(batch, gen::BarrierMode{});
  for (const Setting& setting : kSettings) {
    if (setting.generation == hardware.generation) batch.emit(setting.write);
  }
}

// Code and scratch space lie below 4 GiB, so their bases stay zero. The others are this batch's state.
void set_base_addresses(Batch& batch) {
  using Bases = gen::StateBaseAddress;
  constexpr uint32_t kStatePages = Batch::kStateBytes / gen::kPageBytes;
  const uint32_t mocs = gen::cached_mocs(batch.hardware().generation);
  const drm::Buffer& state = batch.state_buffer();
  const Bases bases{
      .general_modify = true,
      .general_mocs = mocs,
      .stateless_mocs = mocs,
      .surface_modify = true,
      .surface_mocs = mocs,
      .surface_base = state.address,
      .dynamic_modify = true,
      .dynamic_mocs = mocs,
      .dynamic_base = state.address,
      .indirect_modify = true,
      .indirect_mocs = mocs,
      .indirect_base = state.address,
      .instruction_modify = true,
      .instruction_mocs = mocs,
      .general_size_modify = true,
      .general_pages = Bases::kMaxPages,
      .dynamic_size_modify = true,
      .dynamic_pages = kStatePages,
      .indirect_size_modify = true,
      .indirect_pages = kStatePages,
      .instruction_size_modify = true,
      .instruction_pages = Bases::kMaxPages,
      .bindless_mocs = mocs,
      .bindless_sampler_mocs = mocs,
      .dynamic_bound = Bases::kMaxBound,  // With none, Gen7 rejects the border colour (crocus).
  };
  flush(batch);  // 0290.
  batch.emit(bases, &state, &Bases::surface_base, &Bases::dynamic_base, &Bases::indirect_base);
  // This also covers code, state and images that the CPU has rewritten since the last batch.
  invalidate_all(batch);
}

void partition_l3(Batch& batch, bool with_slm) {
  flush(batch);
  invalidate_all(batch);
  flush(batch);
  for (const auto [offset, value] : gen::l3_partition(batch.hardware(), with_slm))
    batch.emit(gen::LoadRegisterImmediate{.offset = offset, .value = value});
}

void set_front_end(Batch& batch, const FrontEnd& front_end) {
  const auto& [max_threads, memory, curbe_registers] = front_end;
  const auto& [scratch, scratch_per_thread] = memory;
  const gen::Device& hardware = batch.hardware();
  const bool indirect = hardware.has_indirect_payload;
  const gen::VfeState state{
      .scratch_size = gen::encode_scratch_size(hardware, scratch_per_thread),
      .scratch_offset = scratch ? scratch->address() : 0,
      .reset_gateway_timer = !indirect,
      .urb_entries = indirect ? kUrbEntries : 0,
      .max_threads_minus_1 = max_threads - 1,
      .curbe_registers = indirect ? 0 : curbe_registers,
      .urb_entry_registers = indirect ? kUrbEntryRegisters : 0,
      .bypass_gateway = true,
  };
  flush(batch);  // compute-runtime's WaSendMIFLUSHBeforeVFE.
  batch.emit(state, scratch ? scratch->buffer.get() : nullptr, &gen::VfeState::scratch_offset);
}

}  // namespace cruller::gpu::pipeline
