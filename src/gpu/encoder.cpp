// The workaround numbers are those of the Skylake PRM, volume 16. "iris" is Mesa's iris_state.c.
#include "src/gpu/encoder.hpp"

#include <algorithm>

#include "gen/commands.hpp"
#include "gen/registers.hpp"
#include "src/gpu/surfaces.hpp"

namespace cruller::gpu {
namespace {

// The first two cache lines after the binding tables.
constexpr uint32_t kEndMarkOffset = Batch::kTableBytes;
constexpr uint32_t kBorderColorOffset = kEndMarkOffset + gen::kCacheLineBytes;

// Enough for a launch's state changes, its timestamps and the end of the batch; and for each walker.
constexpr uint32_t kFixedCommandBytes = 768;
constexpr uint32_t kFixedStateBytes = 512;
constexpr uint32_t kWalkerCommandBytes = 128;

// The walker's payload passes through the URB. These are compute-runtime's (preamble_bdw_and_later.inl).
constexpr uint32_t kUrbEntries = 1;
constexpr uint32_t kUrbEntryRegisters = 0x782;

// Round-robin issue lets every sub-group make progress while another spins (compute-runtime's reg_configs.h).
constexpr gen::LoadRegisterImmediate kRoundRobinThreads{.offset = 0xe404, .value = 0x100};

constexpr uint32_t kMaxTablePrefetch = 31;

// Invalidation happens when a command is parsed, not after its stall, so a flush must come separately first.
constexpr gen::PipeControl kInvalidateAll{
    .state_cache_invalidate = true,
    .constant_cache_invalidate = true,
    .texture_cache_invalidate = true,
    .instruction_cache_invalidate = true,
    .cs_stall = true,
};

template <class Register>
void write_register(Batch& batch, gen::Generation generation, const Register& value) {
  batch.emit(
      gen::LoadRegisterImmediate{.offset = Register::kOffset, .value = gen::pack(generation, value)[0]});
}

SurfaceUse use_of(const Surface& surface, const Kernel& kernel) {
  if (surface.kind == SurfaceKind::SampledImage) return SurfaceUse::Sampled;
  if (surface.kind != SurfaceKind::StorageImage) return SurfaceUse::Raw;
  const bool also_read = kernel.signature.arguments[surface.argument].access == Access::ReadWrite;
  return also_read ? SurfaceUse::ReadAndWritten : SurfaceUse::Written;
}

void list_memory(Batch& batch, const Launch& launch) {
  const auto use = [&](const ViewRef& view) {
    if (view) batch.use(*view, view);
  };
  batch.use(launch.program->code, launch.program);
  if (launch.program->data.buffer) batch.use(launch.program->data, launch.program);
  for (const Binding& binding : launch.bindings) use(binding.view);
  for (const ViewRef& view : launch.indirect) use(view);
  use(launch.printf_buffer);
}

}  // namespace

Encoder::Encoder(const drm::Node& node, drm::Allocator& allocator)
    : hardware_(node.hardware()),
      allocator_(allocator),
      max_threads_(node.eus() * hardware_.threads_per_eu) {}

void Encoder::begin(Batch& batch) {
  batch.open();
  constexpr uint32_t kHeaderBytes = 2 * gen::kCacheLineBytes;
  std::memset(batch.state(batch.reserve(kHeaderBytes)), 0, kHeaderBytes);
  if (!std::exchange(initialized_, true)) select_pipeline(batch);
  set_base_addresses(batch);
  front_end_set_ = false;
  sampler_stale_ = false;
  bindings_.contents.clear();
  samplers_.contents.clear();
}

bool Encoder::fits(const Batch& batch, const Launch& launch) {
  const Kernel& kernel = launch.kernel->compiled;
  uint32_t walkers = 1;
  for (size_t axis = 0; axis < 3; ++axis)
    walkers *= launch.range.global[axis] % launch.range.local[axis] ? 2 : 1;
  const uint64_t states = (kernel.surfaces.size() + kernel.samplers.size()) * gen::SurfaceState::kAlignment;
  return batch.has_room(kFixedCommandBytes + walkers * kWalkerCommandBytes,
                        kernel.surfaces.size() * sizeof(uint32_t),
                        kFixedStateBytes + states + walkers * (payload_bound(launch) + gen::kCacheLineBytes));
}

void Encoder::launch(Batch& batch, const Launch& launch) {
  const Kernel& kernel = launch.kernel->compiled;
  const uint32_t local_bytes = launch.local_bytes();
  list_memory(batch, launch);
  provide_scratch(batch, kernel.scratch_bytes);
  gen::InterfaceDescriptor descriptor{
      .kernel_offset = launch.kernel->address,
      .sampler_table = bind_samplers(batch, launch),
      .binding_table_prefetch = std::min<uint32_t>(kernel.surfaces.size(), kMaxTablePrefetch),
      .binding_table = bind_surfaces(batch, launch),
      .per_thread_registers = kernel.thread_block_bytes / gen::kRegisterBytes,
      .slm_size = gen::encode_slm_size(hardware_, local_bytes),
      .barrier = kernel.uses_barrier,
      .cross_thread_registers = kernel.shared_block_bytes / gen::kRegisterBytes,
  };

  partition_l3(batch, local_bytes != 0);
  if (!front_end_set_) set_front_end(batch);
  synchronize(batch, kernel);
  for (const Part& part : split_range(launch.range)) {
    descriptor.threads = part.threads(kernel);
    load_descriptor(batch, gen::pack(hardware_.generation, descriptor));
    walk(batch, kernel, part, write_payload(batch, launch, part));
  }
}

uint32_t Encoder::timestamp(Batch& batch) {
  const uint32_t offset = batch.reserve(gen::kCacheLineBytes);
  stall(batch);  // 0673.
  batch.emit(gen::PipeControl{
      .post_sync = gen::PostSync::WriteTimestamp, .cs_stall = true, .address = batch.state_address(offset)});
  return offset;
}

void Encoder::end(Batch& batch) {
  stall(batch);  // 0673.
  batch.emit(gen::PipeControl{
      .data_cache_flush = true,
      .post_sync = gen::PostSync::WriteImmediate,
      .cs_stall = true,
      .address = batch.state_address(kEndMarkOffset),
      .value = batch.serial(),
  });
  batch.emit(gen::BatchBufferEnd{});
}

bool Encoder::reached_end(const Batch& batch) { return batch.result(kEndMarkOffset) == batch.serial(); }

void Encoder::select_pipeline(Batch& batch) {
  batch.emit(gen::ColorCalcStatePointers{});  // 0642.
  flush(batch);
  batch.emit(kInvalidateAll);
  batch.emit(gen::PipelineSelect{
      .pipeline = gen::Pipeline::Gpgpu,
      .media_sampler_clock_gate = true,
      .mask = gen::PipelineSelect::kPipelineMask | gen::PipelineSelect::kClockGateMask,
  });
  // By default Gen9 yields only between walkers, and i915 resets an engine that takes too long to yield.
  stall(batch);
  write_register(batch, hardware_.generation,
                 gen::PreemptionControl{.preemption = gen::Preemption::ThreadGroup});
  batch.emit(kRoundRobinThreads);
}

// Code and scratch space lie below 4 GiB, so their bases stay zero. The others are this batch's state.
void Encoder::set_base_addresses(Batch& batch) {
  constexpr uint32_t kMocs = gen::kMocsCached;
  constexpr uint32_t kStatePages = Batch::kStateBytes / gen::kPageBytes;
  const uint64_t state = batch.state_address(0);
  flush(batch);  // 0290.
  batch.emit(gen::StateBaseAddress{
      .general_modify = true,
      .general_mocs = kMocs,
      .stateless_mocs = kMocs,
      .surface_modify = true,
      .surface_mocs = kMocs,
      .surface_base = state,
      .dynamic_modify = true,
      .dynamic_mocs = kMocs,
      .dynamic_base = state,
      .indirect_modify = true,
      .indirect_mocs = kMocs,
      .indirect_base = state,
      .instruction_modify = true,
      .instruction_mocs = kMocs,
      .general_size_modify = true,
      .general_pages = gen::StateBaseAddress::kMaxPages,
      .dynamic_size_modify = true,
      .dynamic_pages = kStatePages,
      .indirect_size_modify = true,
      .indirect_pages = kStatePages,
      .instruction_size_modify = true,
      .instruction_pages = gen::StateBaseAddress::kMaxPages,
      .bindless_mocs = kMocs,
  });
  // This also covers code, state and images that the CPU has rewritten since the last batch.
  batch.emit(kInvalidateAll);
}

// Scratch space only grows, so kernels that alternate do not reprogram it.
void Encoder::provide_scratch(Batch& batch, uint32_t bytes) {
  if (bytes > scratch_per_thread_) {
    const uint32_t per_thread =
        gen::decode_scratch_size(hardware_, gen::encode_scratch_size(hardware_, bytes));
    const uint64_t total = uint64_t{per_thread} * hardware_.scratch_slots();
    scratch_ = std::make_shared<View>(allocate_view(allocator_, total, drm::Placement::Low));
    scratch_per_thread_ = per_thread;
    front_end_set_ = false;
  }
  if (scratch_) batch.use(*scratch_, scratch_);
}

// Repartitioning needs a drained and flushed pipeline (Mesa's crocus_state.c), so SLM is given back to the
// cache only at the start of a batch.
void Encoder::partition_l3(Batch& batch, bool wants_slm) {
  if (!hardware_.slm_in_l3 || l3_has_slm_ == wants_slm || (front_end_set_ && !wants_slm)) return;
  flush(batch);
  batch.emit(kInvalidateAll);
  flush(batch);
  write_register(batch, hardware_.generation, wants_slm ? gen::kL3WithSlm : gen::kL3WithoutSlm);
  l3_has_slm_ = wants_slm;
  front_end_set_ = false;  // The URB has changed size.
}

// Once in every batch, since the context may have been switched out in between (0245).
void Encoder::set_front_end(Batch& batch) {
  flush(batch);  // compute-runtime's WaSendMIFLUSHBeforeVFE.
  batch.emit(gen::VfeState{
      .scratch_size = gen::encode_scratch_size(hardware_, scratch_per_thread_),
      .scratch_offset = scratch_ ? scratch_->address() : 0,
      .urb_entries = kUrbEntries,
      .max_threads_minus_1 = max_threads_ - 1,
      .urb_entry_registers = kUrbEntryRegisters,
  });
  front_end_set_ = true;
  descriptor_.clear();
}

// The data port is coherent across the GPU, so buffers need only a stall. The sampler's cache is not, and on
// Gen9 it also mixes up two formats of one surface, even between launches that do not depend on each other.
void Encoder::synchronize(Batch& batch, const Kernel& kernel) {
  const auto is_sampled = [](const Surface& surface) { return surface.kind == SurfaceKind::SampledImage; };
  if (sampler_stale_ && std::ranges::any_of(kernel.surfaces, is_sampled)) {
    flush(batch);
    batch.emit(gen::PipeControl{.texture_cache_invalidate = true, .cs_stall = true});
  } else if (must_stall_ && running_) {
    stall(batch);
  }
  must_stall_ = false;
}

void Encoder::stall(Batch& batch) {
  batch.emit(gen::PipeControl{.cs_stall = true});
  running_ = false;
}

void Encoder::flush(Batch& batch) {
  batch.emit(gen::PipeControl{
      .depth_cache_flush = true, .data_cache_flush = true, .render_target_flush = true, .cs_stall = true});
  running_ = false;
}

uint32_t Encoder::bind_surfaces(Batch& batch, const Launch& launch) {
  const Kernel& kernel = launch.kernel->compiled;
  const gen::Generation generation = hardware_.generation;
  Table table;
  for (const Surface& surface : kernel.surfaces) {
    const View* view = surface.kind == SurfaceKind::Data ? &launch.program->data
                                                         : launch.bindings[surface.argument].view.get();
    if (!view || !view->buffer) {
      table.push_back(batch.add_state(gen::pack(generation, null_surface())));
      continue;
    }
    const SurfaceUse use = use_of(surface, kernel);
    uint32_t& state = view->surface_states[static_cast<size_t>(use)];
    if (state == 0) state = batch.add_state(gen::pack(generation, describe_surface(*view, use, generation)));
    table.push_back(state);
  }
  if (table.empty()) return 0;
  if (table != bindings_.contents) bindings_ = {table, batch.add_table({table.data(), table.size()})};
  return bindings_.offset;
}

uint32_t Encoder::bind_samplers(Batch& batch, const Launch& launch) {
  Table table;
  for (const Sampler& sampler : launch.kernel->compiled.samplers) {
    const uint32_t bits = sampler.is_argument ? launch.bindings[sampler.value].number : sampler.value;
    const auto dwords = gen::pack(hardware_.generation, describe_sampler(bits, kBorderColorOffset));
    table.insert(table.end(), dwords.begin(), dwords.end());
  }
  if (table.empty()) return 0;
  if (table != samplers_.contents) samplers_ = {table, batch.add_state({table.data(), table.size()})};
  return samplers_.offset;
}

void Encoder::load_descriptor(Batch& batch, std::span<const uint32_t> descriptor) {
  if (std::ranges::equal(descriptor, descriptor_)) return;
  descriptor_.assign(descriptor.begin(), descriptor.end());
  batch.emit(gen::MediaStateFlush{});  // With the one after the last walker, the two of 0240.
  batch.emit(gen::InterfaceDescriptorLoad{.bytes = static_cast<uint32_t>(descriptor.size_bytes()),
                                          .offset = batch.add_state(descriptor)});
}

void Encoder::walk(Batch& batch, const Kernel& kernel, const Part& part, const Payload& payload) {
  const uint32_t last_lanes = (part.items() - 1) % kernel.simd_width + 1;
  batch.emit(gen::Walker{
      .indirect_bytes = payload.bytes,
      .indirect_offset = payload.offset,
      .threads_minus_1 = part.threads(kernel) - 1,
      .simd = gen::simd_size(kernel.simd_width),
      .end_x = part.groups[0],
      .end_y = part.groups[1],
      .end_z = part.groups[2],
      .right_mask = ~0U >> (32 - last_lanes),
  });
  batch.emit(gen::MediaStateFlush{});  // 0243.
  running_ = true;
  sampler_stale_ = true;
}

}  // namespace cruller::gpu
