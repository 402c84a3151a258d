// Turns launches into commands. It remembers what the GPU's context holds, and emits only what changes.
#pragma once

#include "gen/states.hpp"
#include "src/gpu/payload.hpp"
#include "src/gpu/pipeline.hpp"

namespace cruller::gpu {

// One for each engine context. Its batches must run in order.
class Encoder {
 public:
  Encoder(const drm::Node& node, drm::Allocator& allocator);

  void begin(Batch& batch);
  [[nodiscard]] static bool fits(const Batch& batch, const Launch& launch);

  // Later launches wait for all earlier ones, and see what they wrote.
  void order() { must_stall_ = true; }
  // If this throws, the launch does not run and the batch stays sound.
  void launch(Batch& batch, const Launch& launch);
  // Waits for all earlier launches, and returns where the batch's result has the time.
  uint32_t timestamp(Batch& batch);

  void end(Batch& batch);
  // The last batch will never run.
  void forget_state() {
    initialized_ = false;
    l3_has_slm_.reset();
  }
  // Of an idle batch: false if a hang cut it short.
  [[nodiscard]] static bool reached_end(const Batch& batch);

 private:
  using Table = boost::container::small_vector<uint32_t, 64>;

  // A table in the open batch, which the next launch may well want again.
  struct Recent {
    Table contents;
    uint32_t offset = 0;
  };

  void grow(pipeline::ThreadMemory& memory, uint32_t per_thread);
  void provide_scratch(Batch& batch, uint32_t bytes);
  void provide_curbe(const PayloadShape& shape, uint32_t threads);
  void provide_stack(Batch& batch, const Kernel& kernel);
  void partition_l3(Batch& batch, bool wants_slm);
  void set_front_end(Batch& batch);
  void synchronize(Batch& batch, const Kernel& kernel);
  uint32_t bind_surfaces(Batch& batch, const Launch& launch);
  uint32_t bind_samplers(Batch& batch, const Launch& launch);
  void load_descriptor(Batch& batch, const gen::InterfaceDescriptor& descriptor, const drm::Buffer& code);
  void walk(Batch& batch, const Kernel& kernel, const Part& part, const Payload& payload);

  const gen::Device& hardware_;
  drm::Allocator& allocator_;

  // The context's state.
  bool initialized_ = false;
  std::optional<bool> l3_has_slm_;
  pipeline::FrontEnd front_end_;  // Its sizes only grow, so that kernels that alternate do not reprogram it.
  pipeline::ThreadMemory stack_;
  uint32_t stack_stride_ = 0;  // Of the last kernel that used it.

  // The open batch's.
  bool front_end_set_ = false;
  bool running_ = false;  // A walker has started since the last stall.
  bool must_stall_ = false;
  bool sampler_stale_ = false;  // A walker has started since the sampler's cache was emptied.
  uint32_t address_space_ = 0;  // Its surface state, once a kernel has wanted it.
  Recent bindings_;
  Recent samplers_;
  gen::Dwords<gen::InterfaceDescriptor> descriptor_{};
  const drm::Buffer* descriptor_code_ = nullptr;  // Null if none is loaded.
};

}  // namespace cruller::gpu
