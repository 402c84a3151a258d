#include "sim/streamer/launch.hpp"

#include <fmt/core.h>

#include "sim/cache_control.hpp"
#include "sim/system_files.hpp"

namespace cruller::sim {
namespace {

constexpr Rule kWalkerState{"walker-state", "Ivy Bridge PRM volume 2 part 2, \"Programming Media Pipeline\""};
constexpr Rule kVfeState{"vfe-state", "Ivy Bridge PRM volume 2 part 2, MEDIA_VFE_STATE"};
constexpr Rule kCurbeSize{"curbe-size",
                          "Ivy Bridge PRM volume 2 part 2, MEDIA_VFE_STATE; Beignet, intel_gpgpu.c"};
constexpr Rule kGroupSize{"group-size", "Mesa, intel_device_info.c: max_cs_workgroup_threads"};
constexpr Rule kPayloadSize{"payload-size", "Ivy Bridge PRM volume 2 part 2, INTERFACE_DESCRIPTOR_DATA"};
constexpr Rule kSlmSize{"slm-size", "Mesa, intel_compute_slm.c"};
constexpr Rule kSlmNotReserved{"slm-not-reserved", "Mesa, intel_l3_config.c"};
constexpr Rule kScratchSpace{"scratch-space", "Mesa, intel_device_info.c: init_max_scratch_ids"};
constexpr Rule kSparseScratch{"sparse-scratch-ids", "Mesa, intel_device_info.c: init_max_scratch_ids", true};
constexpr Rule kBarrierMode{"barrier-mode", "Mesa, iris_state.c: init_glk_barrier_mode"};
constexpr Rule kBarrierModeUnset{"barrier-mode-unset", kBarrierMode.source, true};
constexpr Rule kSystemRoutine{"preemption-state",
                              "compute-runtime, preemption.inl: programStateSip, programCsrBaseAddress"};
constexpr Rule kNoPreemption{"no-preemption",
                             "Linux, intel_workarounds.c: gen9_ctx_workarounds_init; Kconfig.profile", true};

void check_barrier_mode(const ContextState& context) {
  kBarrierMode.require(!context.registers.get<gen::BarrierMode>().for_3d,
                       "barriers are in the 3D pipeline's mode");
  kBarrierModeUnset.require(context.barrier_mode_is_set,
                            "the barrier mode was not set after PIPELINE_SELECT");
}

bool reserves_slm(const gen::Device& device, const EngineRegisters& registers) {
  if (!device.slm_in_l3) return true;
  return device.generation < gen::Generation::Gen8 ? registers.get<gen::Gen7L3Control>().slm
                                                   : registers.get<gen::L3Control>().slm;
}

// The units that a dispatch runs on, as if all subslices were alike. Ivy Bridge numbers its threads as it
// starts them, so there the ids end at the limit that MEDIA_VFE_STATE sets.
eu::Topology working_units(const Machine& machine, const gen::VfeState& vfe) {
  const gen::Device& device = machine.device;
  eu::Topology units{.subslices = machine.fuses.subslices(),
                     .eus_per_subslice = machine.fuses.most_eus_in_a_subslice(),
                     .threads_per_eu = device.threads_per_eu,
                     .clock_mhz = kClockMhz};
  if (device.generation == gen::Generation::Gen7)
    units.subslices = std::min(units.subslices, vfe.max_threads_minus_1 / device.threads_per_subslice() + 1);
  return units;
}

void check_preemption(const ContextState& context) {
  const gen::Preemption mode = context.registers.get<gen::PreemptionControl>().preemption;
  kSystemRoutine.require(
      mode != gen::Preemption::MidThread || (context.has_system_routine && context.has_save_area),
      "mid-thread preemption needs STATE_SIP and GPGPU_CSR_BASE_ADDRESS");
  kNoPreemption.require(mode < gen::Preemption::Command,
                        "the walker cannot be preempted, so i915 resets the engine if it runs for long");
}

// No field says that there is no scratch space: drivers leave the pointer and the size at zero, or leave out
// the object when a kernel needs none. So only a space that starts inside an object counts.
uint32_t scratch_bytes_per_thread(const Machine& machine, const ContextState& context,
                                  const eu::Topology& units) {
  const gen::Device& device = machine.device;
  const AddressSpace& memory = machine.memory;
  const gen::VfeState& vfe = *context.vfe;
  const uint64_t start = gen::address48(context.general.base + vfe.scratch_offset);
  if (!context.general.programmed || !memory.holds(start, 1)) return 0;
  const uint32_t bytes = gen::decode_scratch_size(device, vfe.scratch_size);
  const uint64_t needed = uint64_t{bytes} * units.subslices * units.eus_per_subslice * units.threads_per_eu;
  if (memory.holds(start, needed)) {
    const uint32_t subslice_ids =
        device.generation == gen::Generation::Gen7 ? units.subslices : machine.fuses.subslice_id_bound();
    kSparseScratch.require(
        memory.holds(start, uint64_t{bytes} * subslice_ids * device.scratch_ids_per_subslice),
        "scratch space has no room for the thread ids that absent units keep");
    return bytes;
  }
  if (vfe.scratch_offset == 0 && vfe.scratch_size == 0) return 0;
  throw Fault(
      kScratchSpace,
      fmt::format("scratch space needs {} bytes to hold every thread, and its object is smaller", needed))
      .add("address", fmt::format("{:#x}", start));
}

}  // namespace

void check_vfe_state(const gen::Device& device, const gen::VfeState& vfe) {
  const bool is_gen7 = device.generation < gen::Generation::Gen8;
  // From Gen8 on drivers count thread ids, whether or not an EU stands behind each.
  const uint32_t limit = is_gen7 ? device.threads() : device.subslices() * device.scratch_ids_per_subslice;
  kVfeState.require(vfe.max_threads_minus_1 < limit, "it allows more threads than the GPU has");
  const uint32_t urb_registers =
      device.generation == gen::Generation::Gen7 && device.subslices() == 1 ? 992 : 2016;
  kCurbeSize.require(!is_gen7 || vfe.curbe_registers <= urb_registers, "the CURBE does not fit the URB");
  kVfeState.require(is_gen7 || vfe.urb_entries != 0, "it allows no URB entry");
  kScratchSpace.require(gen::decode_scratch_size(device, vfe.scratch_size) <= device.max_scratch_bytes,
                        "a thread's scratch size is too large");
}

Launch::Launch(const Machine& machine, const ContextState& context, const gen::Walker& walker)
    : machine_(machine) {
  kWalkerState.require(context.pipeline == gen::Pipeline::Gpgpu, "the GPGPU pipeline is not selected");
  kWalkerState.require(context.vfe.has_value(), "there was no MEDIA_VFE_STATE");
  kWalkerState.require(walker.descriptor < context.descriptors.size(),
                       "its interface descriptor is not loaded");
  kWalkerState.require(context.vfe->gpgpu_mode, "MEDIA_VFE_STATE is not in GPGPU mode");
  if (machine.device.has_preemption_control) check_preemption(context);
  const gen::InterfaceDescriptor& descriptor = context.descriptors[walker.descriptor];
  if (descriptor.barrier && machine.device.has_barrier_mode) check_barrier_mode(context);
  describe_threads(context, walker, descriptor);
  describe_memory(context, descriptor);
  gather_payload(context, walker, descriptor);
}

void Launch::describe_threads(const ContextState& context, const gen::Walker& walker,
                              const gen::InterfaceDescriptor& descriptor) {
  const gen::Device& device = machine_.device;
  const uint32_t threads = walker.threads_minus_1 + 1;
  kWalkerState.require(walker.simd <= gen::SimdSize::Simd32, "its SIMD size is reserved");
  kWalkerState.require(walker.thread_height_minus_1 == 0 && walker.thread_depth_minus_1 == 0,
                       "groups of several rows of threads are not modelled");
  const uint32_t all_lanes = ~0U >> (32 - gen::lanes_of(walker.simd));
  // Gen7 takes no count for a group that has neither a barrier nor SLM.
  const bool uncounted =
      device.generation < gen::Generation::Gen8 && descriptor.threads == 0 && !descriptor.barrier;
  dispatch_.device = gen::find_device(machine_.device.pci_id);
  dispatch_.topology = working_units(machine_, *context.vfe);
  kGroupSize.require(threads == descriptor.threads || uncounted,
                     "the walker and the interface descriptor disagree on the threads in a group");
  kGroupSize.require(threads <= dispatch_.topology.eus_per_subslice * device.threads_per_eu,
                     "a group does not fit one subslice");
  kGroupSize.require(threads <= context.vfe->max_threads_minus_1 + 1,
                     "a group has more threads than MEDIA_VFE_STATE allows");
  // With one row, every thread is at the bottom.
  kWalkerState.require((walker.bottom_mask & all_lanes) == all_lanes,
                       "a bottom execution mask is not modelled");

  dispatch_.simd = gen::lanes_of(walker.simd);
  dispatch_.threads_per_group = threads;
  dispatch_.right_mask = walker.right_mask;
  dispatch_.first_group = {walker.first_x, walker.first_y, walker.first_z};
  dispatch_.end_group = {walker.end_x, walker.end_y, walker.end_z};
  for (unsigned axis = 0; walker.indirect_parameters && axis < 3; ++axis) {
    dispatch_.end_group[axis] = context.registers.read(gen::kDispatchDimensionRegisters + 4 * axis);
  }
  dispatch_.barrier_enabled = descriptor.barrier;
  dispatch_.single_program_flow = descriptor.single_program_flow;
  dispatch_.alternate_float_mode = descriptor.alternate_float_mode;
  dispatch_.keep_float_denormals = descriptor.keep_denormals;
  dispatch_.rounding_mode = descriptor.rounding_mode;
}

void Launch::describe_memory(const ContextState& context, const gen::InterfaceDescriptor& descriptor) {
  const gen::Device& device = machine_.device;
  const uint64_t kernel = context.instruction.address(descriptor.kernel_offset, 16);
  dispatch_.instruction_base = kernel - descriptor.kernel_offset;
  dispatch_.kernel_offset = descriptor.kernel_offset;
  check_cached(device, context.instruction.mocs, "the instruction heap");
  check_cached(device, context.stateless_mocs, "stateless memory");

  const uint64_t slm_bytes = gen::decode_slm_size(device, descriptor.slm_size);
  kSlmSize.require(
      slm_bytes <= device.slm_bytes,
      "the SLM size field is too large: it counts 4 KiB before Gen9, and is a logarithm from then on");
  kSlmSize.require(slm_bytes == 0 || std::has_single_bit(slm_bytes), "the SLM size is not a power of two");
  dispatch_.slm_bytes = descriptor.threads == 0 ? 0 : slm_bytes;
  kSlmNotReserved.require(dispatch_.slm_bytes == 0 || reserves_slm(device, context.registers),
                          "the kernel uses SLM, but the L3 partition reserves none");

  dispatch_.general_state_base = context.general.base;
  dispatch_.general_state_size = context.general.size;
  dispatch_.stateless_cached = stays_in_l3(device, context.stateless_mocs);
  dispatch_.scratch_offset = context.vfe->scratch_offset;
  dispatch_.scratch_bytes_per_thread = scratch_bytes_per_thread(machine_, context, dispatch_.topology);

  dispatch_.binding_table_offset = descriptor.binding_table;
  dispatch_.sampler_table_offset = descriptor.sampler_table;
  const bool coarse =
      device.generation >= gen::Generation::Gen11 && context.registers.get<gen::BindingTableMode>().coarse;
  tables_ = {context.surface, context.dynamic, descriptor.binding_table * (coarse ? 8 : 1),
             descriptor.sampler_table, context.binding_table_pool};
}

// In memory the shared block always comes first. In registers it does so only when it comes from the CURBE.
void Launch::gather_payload(const ContextState& context, const gen::Walker& walker,
                            const gen::InterfaceDescriptor& descriptor) {
  kPayloadSize.require(
      descriptor.cross_thread_registers + descriptor.per_thread_registers < gen::kRegisterCount,
      "the payload does not fit the registers");
  kPayloadSize.require(
      machine_.device.generation != gen::Generation::Gen7 || descriptor.per_thread_registers < 64,
      "on Gen7 a thread reads at most 63 registers of the CURBE");
  const size_t shared_bytes = descriptor.cross_thread_registers * gen::kRegisterBytes;
  const size_t own_bytes = descriptor.per_thread_registers * gen::kRegisterBytes;
  const bool indirect = walker.indirect_bytes != 0;
  std::span<const uint8_t> data = context.curbe;
  if (indirect) {
    kPayloadSize.require(walker.indirect_bytes % 64 == 0,
                         "the length of the indirect data is not a multiple of 64");
    const uint64_t address = context.indirect.address(walker.indirect_offset, walker.indirect_bytes);
    data = {machine_.memory.readable(address, walker.indirect_bytes, "the indirect data"),
            walker.indirect_bytes};
  } else {
    data = data.subspan(std::min<size_t>(descriptor.curbe_read_offset * gen::kRegisterBytes, data.size()));
  }
  const size_t needed = shared_bytes + own_bytes * dispatch_.threads_per_group;
  if (needed > data.size()) {
    throw Fault(kPayloadSize, fmt::format("a group needs {} bytes of payload, but the {} has {}", needed,
                                          indirect ? "indirect data" : "CURBE", data.size()));
  }
  const auto shared = data.first(shared_bytes);
  payload_.reserve((shared_bytes + own_bytes) * dispatch_.threads_per_group);
  for (unsigned thread = 0; thread < dispatch_.threads_per_group; ++thread) {
    const auto own = data.subspan(shared_bytes + thread * own_bytes, own_bytes);
    for (const auto block : {indirect ? own : shared, indirect ? shared : own})
      payload_.insert(payload_.end(), block.begin(), block.end());
  }
}

eu::Statistics Launch::run(const eu::Options& options, ImageCaches& caches) const {
  eu::Dispatch dispatch = dispatch_;
  dispatch.per_thread_data = payload_;
  return eu::run(dispatch, Bindings(machine_, tables_, caches), options);
}

}  // namespace cruller::sim
