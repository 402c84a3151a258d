// The back end's pipeline. Start reading at `generate`, at the bottom.
#include "backend/codegen/generate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>

#include "backend/codegen/allocate_flags.hpp"
#include "backend/codegen/allocate_registers.hpp"
#include "backend/codegen/emit.hpp"
#include "backend/codegen/fuse.hpp"
#include "backend/codegen/selector.hpp"
#include "backend/error.hpp"
#include "backend/ir/text.hpp"
#include "backend/ir/validate.hpp"
#include "backend/passes/passes.hpp"
#include "backend/passes/pressure.hpp"
#include "gen/isa/disassemble.hpp"
#include "gen/isa/encoding.hpp"
#include "gen/isa/validate.hpp"

namespace cruller::codegen {
namespace {

// The estimate misses payload copies and holes, so these leave a margin.
constexpr unsigned kSimd32Registers = 112;
constexpr unsigned kSimd16Registers = 124;
constexpr unsigned kRematerializingRegisters = 120;
constexpr unsigned kLatencyRegisters = 104;
constexpr unsigned kInterleavingRegisters = 88;

constexpr uint64_t kMaxThreadBytes = 2 << 20;  // Of private memory and spills.

// With the nops that assembling adds.
uint32_t count_instructions(const gen::Traits& traits, std::span<const uint8_t> code) {
  uint32_t count = 0;
  for (; !code.empty(); ++count) code = code.subspan(gen::decode(traits, code).size);
  return count;
}

bool shuffles(const ir::Function& function) {
  return std::ranges::any_of(function.blocks, [](const ir::Block& block) {
    return std::ranges::count(block.instructions, ir::Op::Shuffle, &ir::Instruction::op) != 0;
  });
}

unsigned registers_at(unsigned width, const ir::Function& function) {
  return passes::Pressure(function, width).peak_registers();
}

// The copy is only measured: `compile` simplifies once the width is known, which would undo the repeats.
bool can_fit_simd16(const ir::Function& function) {
  const unsigned registers = registers_at(16, function);
  if (registers <= kSimd16Registers) return true;
  if (registers > 2 * kSimd16Registers) return false;
  ir::Function lighter = function;
  passes::rematerialize(lighter, /*repeats_texels=*/false);
  passes::schedule_for_pressure(lighter);
  return registers_at(16, lighter) <= kSimd16Registers;
}

class Pipeline {
 public:
  Pipeline(const gen::Device& device, const Options& options, std::string& dump)
      : device_(device), options_(options), dump_(dump) {}

  // All that does not depend on the SIMD width.
  void optimise(ir::Function& function) const;

  // The widths to try, widest first. Only the last may spill.
  std::vector<unsigned> choose_widths(const ir::Function& function) const;

  std::optional<Kernel> compile(ir::Function function, unsigned width, Spilling spilling) const;

 private:
  void check(const ir::Function& function, std::string_view stage) const {
    if (options_.dump_passes) dump_ += fmt::format("; after {}\n{}", stage, ir::print(function));
    const std::string fault = options_.validate ? ir::validate(function) : "";
    if (!fault.empty())
      throw CompileError(fmt::format("internal error: invalid IR after {}: {}", stage, fault));
  }

  void finish(const ir::Function& function, const MachineFunction& machine, Kernel& kernel) const;

  const gen::Device& device_;
  const Options& options_;
  std::string& dump_;
};

#define RUN(pass, ...) (passes::pass(function __VA_OPT__(, ) __VA_ARGS__), check(function, #pass))

void Pipeline::optimise(ir::Function& function) const {
  check(function, "the front end");
  RUN(lay_out);
  RUN(simplify);
  if (function.pointer_type == ir::Type::I64) RUN(compare_ids_locally);
  RUN(bind_surfaces);
  RUN(simplify);
  RUN(narrow);
  RUN(simplify);
  RUN(merge_accesses);
  RUN(split_accesses);
  RUN(simplify);
  RUN(regroup_sums);
  RUN(lower_arithmetic);
  if (!device_.has_half) RUN(emulate_half);
  if (!device_.has_int64) RUN(emulate_int64);
  RUN(lower_bool_phis);
  RUN(simplify);
  RUN(sink_arithmetic);
  RUN(schedule_for_pressure);
  // Starting a fetch late is better than halving the lanes.
  if (registers_at(16, function) > kSimd16Registers) {
    RUN(sink_fetches);
    RUN(schedule_for_pressure);
  }
}

std::optional<Kernel> Pipeline::compile(ir::Function function, unsigned width, Spilling spilling) const {
  RUN(set_simd_width, width);
  if (!device_.has_a64_messages) RUN(bind_address_space);
  RUN(simplify);
  RUN(lay_out);
  RUN(hoist_uniforms);
  RUN(spread_escaping_values);
  RUN(schedule_for_pressure);
  if (spilling == Spilling::Forced ||
      (width <= 16 && registers_at(width, function) > kRematerializingRegisters)) {
    RUN(rematerialize, /*repeats_texels=*/spilling != Spilling::Never);
    RUN(spread_escaping_values);  // What is repeated after a loop may read that loop's uniform values.
    RUN(schedule_for_pressure);
  }
  RUN(schedule_for_latency, width, kLatencyRegisters);
  RUN(interleave, width, kInterleavingRegisters);

  Kernel kernel{.signature = function.signature, .simd_width = width};
  MachineFunction machine = select_instructions(function, device_, kernel);
  fuse_instructions(machine);
  allocate_flags(machine);
  if (!allocate_registers(machine, spilling)) return std::nullopt;
  finish(function, machine, kernel);
  return kernel;
}

#undef RUN

std::vector<unsigned> Pipeline::choose_widths(const ir::Function& function) const {
  const unsigned widest = device_.max_simd_width;
  const unsigned required = function.signature.required_sub_group_size;
  if (required > widest)
    throw CompileError(fmt::format("a sub-group has at most {} work-items on this GPU", widest));
  if (required != 0) return {required};
  if (options_.simd_width != 0) return {std::min(options_.simd_width, widest)};

  const auto [x, y, z] = function.signature.required_group_size;
  // Kernels that shuffle tend to expect 8 or 16 lanes, and to take a sub-group for a row of the group.
  const bool counts_on_lanes = shuffles(function);
  if (counts_on_lanes && (x == 8 || x == 16)) return {x};
  const unsigned group_size = x == 0 ? UINT32_MAX : x * y * z;
  const auto suits = [&](unsigned width) {
    // Half of the lanes or more would idle in a group that small, or private memory would not fit.
    return group_size > width / 2 && uint64_t{function.private_bytes} * width <= kMaxThreadBytes;
  };
  if (widest == 32 && !counts_on_lanes && suits(32) && registers_at(32, function) <= kSimd32Registers &&
      !passes::is_mostly_ragged_loops(function))
    return {32, 16, 8};
  if (suits(16) && can_fit_simd16(function)) return {16, 8};
  return {8};
}

void Pipeline::finish(const ir::Function& function, const MachineFunction& machine, Kernel& kernel) const {
  const uint64_t thread_bytes = machine.spill_bytes + uint64_t{function.private_bytes} * kernel.simd_width;
  if (thread_bytes > kMaxThreadBytes) {
    throw CompileError(fmt::format("it needs {} bytes of private memory in each thread, and the limit is {}",
                                   thread_bytes, kMaxThreadBytes));
  }
  kernel.scratch_bytes = uses_stack(device_) ? machine.spill_bytes : thread_bytes;
  kernel.private_bytes = function.private_bytes + machine.spill_bytes / kernel.simd_width;
  kernel.local_bytes = function.local_bytes;
  kernel.surfaces = function.surfaces;
  kernel.samplers = function.samplers;

  const std::vector<gen::Instruction> code = emit(machine);
  for (const gen::Instruction& instruction : code) {
    const gen::InstructionRule* rule =
        options_.validate ? gen::find_broken_rule(device_, gen::hardware_form(device_, instruction))
                          : nullptr;
    if (rule)
      throw CompileError(fmt::format("internal error: `{}` breaks a rule: {}",
                                     gen::to_string(device_, instruction), rule->text));
  }
  kernel.code = gen::assemble(device_, code);
  kernel.statistics = {.instructions = count_instructions(device_, kernel.code),
                       .sends = static_cast<uint32_t>(std::ranges::count_if(code, gen::is_send)),
                       .spills = machine.spills,
                       .fills = machine.fills,
                       .registers = machine.peak_registers};

  if (options_.dump_ir) dump_ += ir::print(function);
  if (options_.dump_assembly)
    dump_ += fmt::format("// {}, SIMD{}\n{}", kernel.signature.name, kernel.simd_width,
                         gen::disassemble(device_, kernel.code));
}

}  // namespace

Options Options::from_debug_words(std::string_view words) {
  Options options;
  for (const auto& letters : std::views::split(words, ',')) {
    const std::string_view word(letters.begin(), letters.end());
    for (const unsigned width : {8U, 16U, 32U}) {
      if (word == fmt::format("simd{}", width)) options.simd_width = width;
    }
    options.force_spills |= word == "spill";
    options.validate |= word == "validate";
    options.dump_ir |= word == "ir";
    options.dump_passes |= word == "passes";
    options.dump_assembly |= word == "asm";
  }
  return options;
}

Kernel generate(ir::Function function, const gen::Device& device, const Options& options,
                std::string& dump) try {
  const Pipeline pipeline(device, options, dump);
  pipeline.optimise(function);
  const std::vector<unsigned> widths = pipeline.choose_widths(function);
  // The estimate is seldom wrong, but when it is, fewer lanes are cheaper than spills.
  for (size_t i = 0; i + 1 < widths.size() && !options.force_spills; ++i) {
    if (std::optional<Kernel> kernel = pipeline.compile(function, widths[i], Spilling::Never))
      return std::move(*kernel);
  }
  return options.force_spills ? *pipeline.compile(function, widths.front(), Spilling::Forced)
                              : *pipeline.compile(function, widths.back(), Spilling::AsNeeded);
} catch (const CompileError& error) {
  throw CompileError(fmt::format("kernel {}: {}", function.signature.name, error.what()));
} catch (const gen::BranchTooFar& error) {
  throw CompileError(fmt::format("kernel {}: it is too long: {}", function.signature.name, error.what()));
}

}  // namespace cruller::codegen
