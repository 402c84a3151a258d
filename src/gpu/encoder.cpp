// The workaround numbers are those of the Skylake PRM, volume 16.
#include "src/gpu/encoder.hpp"

#include <algorithm>
#include <stdexcept>

#include "src/gpu/surfaces.hpp"

namespace cruller::gpu {
namespace {

// These follow the binding tables. The border is zeros, in every format and layout.
constexpr uint32_t kBorderColorOffset = Batch::kTableBytes;
constexpr uint32_t kEndMarkOffset = kBorderColorOffset + 2 * gen::kCacheLineBytes;
constexpr uint32_t kHeaderBytes = 3 * gen::kCacheLineBytes;
static_assert(kBorderColorOffset % gen::SamplerState::kHaswellIntegerBorderAlignment == 0);

// Enough for a launch's state changes, its timestamps and the end of the batch; and for each walker.
constexpr uint32_t kFixedCommandBytes = 768;
constexpr uint32_t kFixedStateBytes = 512;
constexpr uint32_t kWalkerCommandBytes = 128;

// Gen11's prefetch is faulty (Wa_1606682166 in Mesa's iris_state.c).
uint32_t table_prefetch(const gen::Device& hardware, const Kernel& kernel) {
  return hardware.generation == gen::Generation::Gen11 ? 0 : std::min<uint32_t>(kernel.surfaces.size(), 31);
}

// Gen7's L3 partition passes to whatever runs next, and may come from it. So each batch sets all state, and
// leaves L3 without SLM, as Beignet's do.
bool keeps_state(const gen::Device& hardware) { return hardware.generation >= gen::Generation::Gen8; }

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
      front_end_{.max_threads = node.eus() * hardware_.threads_per_eu} {}

void Encoder::begin(Batch& batch) {
  batch.open();
  std::memset(batch.state(batch.reserve(kHeaderBytes)), 0, kHeaderBytes);
  if (!keeps_state(hardware_)) forget_state();
  if (!std::exchange(initialized_, true)) pipeline::select(batch);
  pipeline::set_base_addresses(batch);
  running_ = false;
  front_end_set_ = false;
  sampler_stale_ = false;
  address_space_ = 0;
  bindings_.contents.clear();
  samplers_.contents.clear();
}

bool Encoder::fits(const Batch& batch, const Launch& launch) {
  const Kernel& kernel = launch.kernel->compiled;
  uint32_t walkers = 1;
  for (size_t axis = 0; axis < 3; ++axis)
    walkers *= launch.range.global[axis] % launch.range.local[axis] ? 2 : 1;
  const uint64_t states = (kernel.surfaces.size() + kernel.samplers.size()) * gen::SurfaceState::kAlignment;
  return !batch.is_heavy() &&
         batch.has_room(kFixedCommandBytes + walkers * kWalkerCommandBytes,
                        kernel.surfaces.size() * sizeof(uint32_t),
                        kFixedStateBytes + states +
                            walkers * (payload_bound(batch.hardware(), launch) + gen::kCacheLineBytes));
}

void Encoder::launch(Batch& batch, const Launch& launch) {
  const Kernel& kernel = launch.kernel->compiled;
  const uint32_t local_bytes = launch.local_bytes();
  list_memory(batch, launch);
  provide_scratch(batch, kernel.scratch_bytes);
  provide_stack(batch, kernel);
  const PayloadShape shape = payload_shape(hardware_, kernel);
  if (!hardware_.has_indirect_payload) provide_curbe(shape, Part{launch.range.local}.threads(kernel));
  gen::InterfaceDescriptor descriptor{
      .kernel_offset = launch.kernel->address,
      .sampler_table = bind_samplers(batch, launch),
      .binding_table_prefetch = table_prefetch(hardware_, kernel),
      .binding_table = bind_surfaces(batch, launch),
      .per_thread_registers = shape.per_thread_bytes / gen::kRegisterBytes,
      .slm_size = gen::encode_slm_size(hardware_, local_bytes),
      .barrier = kernel.uses_barrier,
      .cross_thread_registers = shape.cross_thread_bytes / gen::kRegisterBytes,
      .no_thread_preemption = true,  // There is no system routine to save a thread.
  };

  partition_l3(batch, local_bytes != 0);
  if (!front_end_set_) set_front_end(batch);
  synchronize(batch, kernel);
  for (const Part& part : split_range(launch.range)) {
    descriptor.threads = part.threads(kernel);
    const Payload payload = write_payload(batch, launch, part, stack_.view.get());
    if (!hardware_.has_indirect_payload)
      batch.emit(gen::CurbeLoad{.bytes = payload.bytes, .offset = payload.offset});
    load_descriptor(batch, descriptor, *launch.program->code.buffer);
    walk(batch, kernel, part, payload);
  }
}

uint32_t Encoder::timestamp(Batch& batch) {
  const uint32_t offset = batch.reserve(gen::kCacheLineBytes);
  pipeline::post(batch, gen::PostSync::WriteTimestamp, offset);
  running_ = false;
  return offset;
}

void Encoder::end(Batch& batch) {
  if (!keeps_state(hardware_) && l3_has_slm_ == true) pipeline::partition_l3(batch, false);
  pipeline::post(batch, gen::PostSync::WriteImmediate, kEndMarkOffset, batch.serial());
  batch.emit(gen::BatchBufferEnd{});
}

bool Encoder::reached_end(const Batch& batch) { return batch.result(kEndMarkOffset) == batch.serial(); }

void Encoder::grow(pipeline::ThreadMemory& memory, uint32_t per_thread) {
  const uint64_t total = uint64_t{per_thread} * hardware_.scratch_slots();
  memory = {std::make_shared<View>(allocate_view(allocator_, total, drm::Placement::Low)), per_thread};
}

void Encoder::provide_scratch(Batch& batch, uint32_t bytes) {
  if (bytes > hardware_.max_scratch_bytes)
    throw std::length_error("the kernel needs more private memory than this GPU can give a thread");
  if (bytes > front_end_.scratch.per_thread) {
    grow(front_end_.scratch, gen::decode_scratch_size(hardware_, gen::encode_scratch_size(hardware_, bytes)));
    front_end_set_ = false;
  }
  if (const ViewRef& view = front_end_.scratch.view) batch.use(*view, view);
}

void Encoder::provide_curbe(const PayloadShape& shape, uint32_t threads) {
  if (shape.per_thread_bytes > gen::kMaxThreadCurbeRegisters * gen::kRegisterBytes)
    throw std::length_error("the kernel has more arguments than this GPU can give a thread");
  const uint32_t registers = drm::align_up(shape.bytes(threads), gen::kCacheLineBytes) / gen::kRegisterBytes;
  if (registers <= front_end_.curbe_registers) return;
  front_end_.curbe_registers = registers;
  front_end_set_ = false;
}

void Encoder::provide_stack(Batch& batch, const Kernel& kernel) {
  const auto input = std::ranges::find(kernel.inputs, InputKind::StackAddress, &Input::kind);
  if (input == kernel.inputs.end()) return;
  if (input->index > stack_.per_thread) grow(stack_, input->index);
  // Kernels that divide it differently must not run together.
  must_stall_ |= input->index != stack_stride_;
  stack_stride_ = input->index;
  batch.use(*stack_.view, stack_.view);
}

// Repartitioning needs a drained and flushed pipeline (Mesa's crocus_state.c), so SLM is given back to the
// cache only at the start of a batch.
void Encoder::partition_l3(Batch& batch, bool wants_slm) {
  wants_slm &= hardware_.slm_in_l3;
  if (l3_has_slm_ == wants_slm || (front_end_set_ && !wants_slm)) return;
  pipeline::partition_l3(batch, wants_slm);
  l3_has_slm_ = wants_slm;
  front_end_set_ = false;  // The URB has changed size.
}

// Once in every batch, since the context may have been switched out in between (0245).
void Encoder::set_front_end(Batch& batch) {
  pipeline::set_front_end(batch, front_end_);
  running_ = false;
  front_end_set_ = true;
  descriptor_code_ = nullptr;
}

// The data port is coherent across the GPU, so buffers need only a stall. The sampler's cache is not, and it
// may also mix up two formats of one surface, even between launches that do not depend on each other.
void Encoder::synchronize(Batch& batch, const Kernel& kernel) {
  const auto is_sampled = [](const Surface& surface) { return surface.kind == SurfaceKind::SampledImage; };
  if (sampler_stale_ && std::ranges::any_of(kernel.surfaces, is_sampled)) {
    pipeline::flush(batch);
    pipeline::invalidate_textures(batch);
  } else if (must_stall_ && running_) {
    pipeline::stall(batch);
  }
  must_stall_ = false;
}

uint32_t Encoder::bind_surfaces(Batch& batch, const Launch& launch) {
  const Kernel& kernel = launch.kernel->compiled;
  Table table;
  for (const Surface& surface : kernel.surfaces) {
    if (surface.kind > SurfaceKind::StorageImage) {
      if (address_space_ == 0) address_space_ = batch.add_state(address_space_surface(hardware_), nullptr);
      table.push_back(address_space_);
      continue;
    }
    const View* view = surface.kind == SurfaceKind::Data ? &launch.program->data
                                                         : launch.bindings[surface.argument].view.get();
    if (!view || !view->buffer) {
      table.push_back(batch.add_state(null_surface(hardware_), nullptr));
      continue;
    }
    const SurfaceUse use = use_of(surface, kernel);
    uint32_t& state = view->surface_states[static_cast<size_t>(use)];
    if (state == 0) {
      state = batch.add_state(describe_surface(*view, use, hardware_), view->buffer.get(),
                              &gen::SurfaceState::address);
    }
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
  if (table != samplers_.contents) samplers_ = {table, batch.add_dwords({table.data(), table.size()})};
  return samplers_.offset;
}

void Encoder::load_descriptor(Batch& batch, const gen::InterfaceDescriptor& descriptor,
                              const drm::Buffer& code) {
  const auto dwords = gen::pack(hardware_.generation, descriptor);
  if (&code == descriptor_code_ && dwords == descriptor_) return;
  const uint32_t offset = batch.add_state(descriptor, &code, &gen::InterfaceDescriptor::kernel_offset);
  descriptor_ = dwords;
  descriptor_code_ = &code;
  batch.emit(gen::MediaStateFlush{});  // With the one after the last walker, the two of 0240.
  batch.emit(gen::InterfaceDescriptorLoad{.bytes = sizeof dwords, .offset = offset});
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
  batch.count_walker(part.threads(kernel) * volume({part.groups[0], part.groups[1], part.groups[2]}));
  running_ = true;
  sampler_stale_ = true;
}

}  // namespace cruller::gpu
