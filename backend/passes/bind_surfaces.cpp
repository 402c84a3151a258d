// A pointer that derives from one buffer on every path is carried as its offset into that buffer's surface.
// The offset keeps all of the pointer's bits here, so that a use which needs the address can add the base
// back; `narrow` then finds that most uses want 32.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "backend/error.hpp"
#include "backend/ir/conditions.hpp"
#include "backend/passes/passes.hpp"
#include "backend/passes/rewriter.hpp"

namespace cruller::passes {
namespace {

using namespace ir;

// The binding table's last entries are reserved for SLM and stateless accesses.
constexpr size_t kMaxSurfaces = 240;

// A pointer's origin is an argument's position, or one of these.
constexpr uint32_t kUnseen = ~0U;
constexpr uint32_t kUnknown = ~1U;
constexpr uint32_t kProgramData = ~2U;

uint32_t meet(uint32_t a, uint32_t b) { return a == kUnseen || a == b ? b : b == kUnseen ? a : kUnknown; }

// Whether a pointer in this operand flows into the result.
bool carries_pointer(Op op, size_t operand) {
  return op == Op::Phi || op == Op::Copy || (op == Op::Select && operand != 0) ||
         (op == Op::PtrAdd && operand == 0);
}

uint32_t surface_index(Function& function, Surface surface) {
  const auto index =
      static_cast<size_t>(std::ranges::find(function.surfaces, surface) - function.surfaces.begin());
  if (index == function.surfaces.size()) function.surfaces.push_back(surface);
  return index;
}

class SurfaceBinder {
 public:
  explicit SurfaceBinder(Function& function) : function_(function), origins_(function.value_count, kUnseen) {}

  void run() {
    Rewriter::run(function_, [&](Rewriter&, Instruction& instruction) {
      bind_image(instruction);
      return false;
    });
    while (propagate_origins()) {
    }
    restore_addresses_on_edges();
    Rewriter::run(function_,
                  [&](Rewriter& rewriter, Instruction& instruction) { return visit(rewriter, instruction); });
  }

 private:
  void bind_image(Instruction& instruction) {
    if (!has_image(instruction.op)) return;
    const SurfaceKind kind = is_pure(instruction.op) ? SurfaceKind::SampledImage : SurfaceKind::StorageImage;
    instruction.index = surface_index(function_, {kind, instruction.index});
    if (instruction.index >= kMaxSurfaces)
      throw CompileError(fmt::format("it uses more than {} images", kMaxSurfaces));
  }

  uint32_t origin(Value value) const {
    if (value.is_undefined()) return kUnseen;
    return value.is_result() && value.id() < origins_.size() ? origins_[value.id()] : kUnknown;
  }
  bool is_offset(Value value) const { return origin(value) <= kProgramData; }

  uint32_t derive_origin(const Instruction& instruction) const {
    if (instruction.op == Op::Input) {
      if (instruction.input == InputKind::DataAddress) return kProgramData;
      // One surface is kept for the data, and one for each argument up to the table's end.
      const bool has_room = image_count_ + 1 + instruction.index < kMaxSurfaces;
      return instruction.input == InputKind::BufferAddress && has_room ? instruction.index : kUnknown;
    }
    if (!carries_pointer(instruction.op, instruction.op == Op::Select ? 1 : 0)) return kUnknown;
    uint32_t found = kUnseen;
    for (size_t i = 0; i < instruction.operands.size(); ++i) {
      if (carries_pointer(instruction.op, i)) found = meet(found, origin(instruction.operands[i]));
    }
    return found;
  }

  bool propagate_origins() {
    image_count_ = function_.surfaces.size();
    bool changed = false;
    for (const Block& block : function_.blocks) {
      for (const Instruction& instruction : block.instructions) {
        for (const Value result : instruction.results) {
          const uint32_t found =
              result.type() == function_.pointer_type ? derive_origin(instruction) : kUnknown;
          changed |= std::exchange(origins_[result.id()], found) != found;
        }
      }
    }
    return changed;
  }

  static Value start_offset(const Builder& builder, uint32_t origin) {
    const Type pointer = builder.function().pointer_type;
    if (origin == kProgramData) return Value::constant(pointer, 0);
    return builder.resize(builder.input(InputKind::BufferOffset, Type::I32, origin), pointer);
  }

  static Value address_of(const Builder& builder, Value offset, uint32_t origin) {
    const Value start = origin == kProgramData
                            ? builder.input(InputKind::DataAddress, offset.type())
                            : builder.input(InputKind::BufferAddress, offset.type(), origin);
    return builder.binary(Op::Add, builder.binary(Op::Sub, start, start_offset(builder, origin)), offset);
  }

  void restore_addresses_on_edges() {
    for (Block& block : function_.blocks) {
      for (size_t i = 0; i < phis(block).size(); ++i) {
        if (is_offset(block.instructions[i].result())) continue;
        for (size_t edge = 0; edge < block.predecessors.size(); ++edge) {
          const Value offset = block.instructions[i].operands[edge];
          if (!is_offset(offset)) continue;
          // The copy is a use that wants the address, and is rewritten like any other.
          const Value copy = build_at_end(function_, block.predecessors[edge], [&](const Builder& builder) {
            return builder.unary(Op::Copy, offset);
          });
          block.instructions[i].operands[edge] = copy;
        }
      }
    }
  }

  bool visit(Rewriter& rewriter, Instruction& instruction) {
    const bool gives_offset = !instruction.results.empty() && is_offset(instruction.result());
    if (instruction.op == Op::Input && gives_offset) {
      instruction = {
          {}, Op::Copy, instruction.results, {start_offset(rewriter, origin(instruction.result()))}};
      return false;
    }
    if (instruction.op == Op::Phi || compares_offsets(instruction)) return false;

    for (size_t i = 0; i < instruction.operands.size(); ++i) {
      Value& operand = instruction.operands[i];
      if (!is_offset(operand) || (gives_offset && carries_pointer(instruction.op, i))) continue;
      const uint32_t from = origin(operand);
      // Only stateless messages have 64-bit atomics.
      const bool is_wide_atomic = instruction.op == Op::Atomic && instruction.result().type() == Type::I64;
      if (i == 0 && has_address(instruction.op) && !is_wide_atomic) {
        instruction.space = Space::Surface;
        instruction.index =
            surface_index(function_, from == kProgramData ? Surface{SurfaceKind::Data}
                                                          : Surface{SurfaceKind::Buffer, from});
        operand = rewriter.resize(operand, Type::I32);
      } else {
        operand = address_of(rewriter, operand, from);
      }
    }
    if (instruction.op == Op::PtrAdd) instruction.op = Op::Add;
    return false;
  }

  // Pointers into one buffer are ordered as their offsets are. One before the buffer has a negative offset.
  bool compares_offsets(Instruction& instruction) const {
    if (instruction.op != Op::ICmp || !is_offset(instruction.operands[0]) ||
        origin(instruction.operands[0]) != origin(instruction.operands[1])) {
      return false;
    }
    instruction.condition = as_signed(instruction.condition);
    return true;
  }

  Function& function_;
  std::vector<uint32_t> origins_;
  size_t image_count_ = 0;
};

}  // namespace

void bind_surfaces(Function& function) { SurfaceBinder(function).run(); }

void bind_address_space(Function& function) {
  for (Block& block : function.blocks) {
    for (Instruction& access : block.instructions) {
      if (has_address(access.op) && (access.space == Space::Global || access.space == Space::Scratch))
        access.index = surface_index(function, {SurfaceKind::AddressSpace});
    }
  }
}

}  // namespace cruller::passes
