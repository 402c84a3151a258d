// The command sequences that set up and drain the GPGPU pipeline, with each generation's workarounds.
#pragma once

#include "gen/commands.hpp"
#include "src/gpu/batch.hpp"

namespace cruller::gpu::pipeline {

// A slot for each hardware thread.
struct ThreadMemory {
  ViewRef view;  // Null until a kernel has needed it.
  uint32_t per_thread = 0;
};

// What the fixed-function unit that starts threads gives them.
struct FrontEnd {
  uint32_t max_threads = 0;
  ThreadMemory scratch;
  // Without an indirect payload, room for a group's. The smallest parts are sure to have this much (Ivy
  // Bridge PRM volume 2 part 2, MEDIA_VFE_STATE).
  uint32_t curbe_registers = 480;
};

// Waits for all walkers. Later ones see what they wrote, except through the sampler.
void stall(Batch& batch);
// Also writes their results to memory.
void flush(Batch& batch);
// Empties the sampler's cache, after a flush.
void invalidate_textures(Batch& batch);
// After a stall, writes a value or the time to the batch's state.
void post(Batch& batch, gen::PostSync what, uint32_t offset, uint64_t value = 0);

// These leave no walker running.
void select(Batch& batch);
void set_base_addresses(Batch& batch);
void partition_l3(Batch& batch, bool with_slm);
void set_front_end(Batch& batch, const FrontEnd& front_end);

}  // namespace cruller::gpu::pipeline
