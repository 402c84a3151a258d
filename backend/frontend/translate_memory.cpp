#include <fmt/core.h>
#include <llvm/Analysis/ValueTracking.h>

#include "backend/frontend/lower.hpp"
#include "backend/frontend/translator.hpp"
#include "backend/frontend/variable_offsets.hpp"

namespace cruller::frontend {
namespace {

using ir::Op;
using ir::Operation;
using ir::Type;
using ir::Value;

constexpr unsigned kMaxElements = 16;  // Of one load or store.
constexpr uint64_t kMaxAlignment = 128;

// Whether each element fills a type of the IR.
bool is_regular(const llvm::Type* type) {
  const unsigned bits = type->getScalarSizeInBits();
  return !type->isIntOrIntVectorTy() || (bits >= 8 && bit_width(container(bits)) == bits);
}

// Anything else moves in units that divide its size.
unsigned unit_bytes(uint64_t size) { return llvm::MinAlign(size, 4); }

std::optional<Operation> operation_of(llvm::AtomicRMWInst::BinOp operation) {
  switch (operation) {
    case llvm::AtomicRMWInst::Xchg: return Operation::Exchange;
    case llvm::AtomicRMWInst::Add: return Operation::Add;
    case llvm::AtomicRMWInst::Sub: return Operation::Sub;
    case llvm::AtomicRMWInst::And: return Operation::And;
    case llvm::AtomicRMWInst::Or: return Operation::Or;
    case llvm::AtomicRMWInst::Xor: return Operation::Xor;
    case llvm::AtomicRMWInst::Min: return Operation::Min;
    case llvm::AtomicRMWInst::Max: return Operation::Max;
    case llvm::AtomicRMWInst::UMin: return Operation::UMin;
    case llvm::AtomicRMWInst::UMax: return Operation::UMax;
    default: return std::nullopt;
  }
}

}  // namespace

Value Translator::address_of(const llvm::GlobalVariable& variable) {
  if (const std::optional<unsigned> position = structure_argument(variable)) {
    return input(InputKind::ArgumentCopy, address_type_, *position);
  }
  if (variable.isDeclaration()) fail(*current_, "use of undefined variable '" + variable.getName() + "'");
  if (variable.getAddressSpace() == kPrivate) unsupported("a static variable in private memory");
  if (variable.getAddressSpace() != kLocal) {
    return add_offset(input(InputKind::DataAddress, address_type_),
                      static_cast<int64_t>(data_.offset_of(variable)));
  }
  const auto [entry, is_new] = local_offsets_.try_emplace(&variable);
  if (is_new) {
    const uint64_t start = llvm::alignTo(function_.local_bytes, variable.getPointerAlignment(layout_));
    const uint64_t end = llvm::alignTo(start + layout_.getTypeAllocSize(variable.getValueType()), 4);
    if (end > kMaxLocalBytes) {
      fail(kernel_,
           fmt::format("kernel '{}' needs at least {} bytes of local memory, and a work-group has {}",
                       function_.signature.name, end, kMaxLocalBytes));
    }
    entry->second = start;
    function_.local_bytes = end;
  }
  return ir::i32(entry->second);
}

Value Translator::add_offset(Value pointer, int64_t offset) {
  if (pointer.is_constant()) return Value::constant(pointer.type(), pointer.bits() + offset);
  return offset == 0 ? pointer : builder_.binary(Op::PtrAdd, pointer, offset);
}

Value Translator::element_address(const llvm::GetElementPtrInst& instruction) {
  if (instruction.getType()->isVectorTy()) unsupported("arithmetic on a vector of pointers");
  Value pointer = scalar(instruction.getPointerOperand());
  const Type type = pointer.type();
  VariableOffsets steps;
  llvm::APInt offset(bit_width(type), 0);
  instruction.collectOffset(layout_, bit_width(type), steps, offset);
  for (const auto& [index, scale] : steps) {
    Value step = extend(builder_, scalar(index), index->getType()->getIntegerBitWidth(), type, true);
    if (!scale.isPowerOf2()) {
      step = builder_.binary(Op::Mul, step, scale.getZExtValue());
    } else if (!scale.isOne()) {
      step = builder_.binary(Op::Shl, step, scale.logBase2());
    }
    pointer = builder_.binary(Op::PtrAdd, pointer, step);
  }
  return add_offset(pointer, offset.getSExtValue());
}

Value Translator::widen_pointer(Value pointer, const llvm::Type* type, const llvm::Value* origin) {
  if (!is_offset(type)) return pointer;
  const Value null = Value::constant(address_type_, 0);
  const uint64_t base = SpaceTag(type->getPointerAddressSpace(), bit_width(address_type_)).base;
  if (pointer.is_constant()) {
    return pointer.bits() == kNullOffset ? null
                                         : Value::constant(address_type_, base + pointer.signed_bits());
  }
  const Value wide = builder_.binary(Op::Add, builder_.resize(pointer, address_type_, true), base);
  if (origin != nullptr &&
      llvm::isa<llvm::AllocaInst, llvm::GlobalVariable, llvm::Argument>(llvm::getUnderlyingObject(origin))) {
    return wide;
  }
  return builder_.select(builder_.compare(ir::Condition::Eq, pointer, ir::i32(kNullOffset)), null, wide);
}

Value Translator::narrow_pointer(Value address, const llvm::Type* type) {
  if (!is_offset(type)) return address;
  const Value is_null = builder_.compare(ir::Condition::Eq, address, Value::constant(address_type_, 0));
  const auto base =
      static_cast<uint32_t>(SpaceTag(type->getPointerAddressSpace(), bit_width(address_type_)).base);
  const Value low = builder_.resize(address, Type::I32);
  return builder_.select(is_null, ir::i32(kNullOffset),
                         base == 0 ? low : builder_.binary(Op::Sub, low, base));
}

Translator::Place Translator::place(const llvm::Value* pointer, llvm::Align alignment, bool is_volatile) {
  const unsigned space = pointer->getType()->getPointerAddressSpace();
  if (space > kLocal) unsupported("address space " + llvm::Twine(space));
  return {.address = scalar(pointer),
          .attributes = {.space = space == kPrivate ? ir::Space::Private
                                  : space == kLocal ? ir::Space::Local
                                                    : ir::Space::Global,
                         .is_volatile = is_volatile,
                         .alignment = static_cast<uint16_t>(std::min(alignment.value(), kMaxAlignment))}};
}

Translator::Place Translator::moved(Place start, uint64_t bytes) {
  start.offset += bytes;
  start.attributes.alignment = llvm::MinAlign(start.attributes.alignment, bytes);
  return start;
}

void Translator::for_each_field(llvm::Type* type, const Place& start,
                                llvm::function_ref<void(llvm::Type*, const Place&)> visit) const {
  if (auto* structure = llvm::dyn_cast<llvm::StructType>(type)) {
    for (unsigned i = 0; i < structure->getNumElements(); ++i) {
      const uint64_t offset = layout_.getStructLayout(structure)->getElementOffset(i);
      for_each_field(structure->getElementType(i), moved(start, offset), visit);
    }
  } else if (type->isArrayTy()) {
    llvm::Type* element = type->getArrayElementType();
    for (uint64_t i = 0; i < type->getArrayNumElements(); ++i) {
      for_each_field(element, moved(start, i * layout_.getTypeAllocSize(element)), visit);
    }
  } else {
    visit(type, start);
  }
}

Translator::Parts Translator::load_elements(Type type, unsigned count, const Place& from) {
  Parts values;
  while (values.size() < count) {
    const Place at = moved(from, values.size() * byte_size(type));
    if (at.argument) {
      values.push_back(input(InputKind::ArgumentBytes, type, *at.argument, at.offset));
      continue;
    }
    const Value address = add_offset(at.address, static_cast<int64_t>(at.offset));
    const unsigned now = std::min<unsigned>(count - values.size(), kMaxElements);
    const ir::Instruction& load = builder_.append(Op::Load, type, now, {&address, 1}, at.attributes);
    values.append(load.results.begin(), load.results.end());
  }
  return values;
}

void Translator::store_elements(const Parts& values, const Place& to) {
  for (size_t done = 0; done < values.size(); done += kMaxElements) {
    const Place at = moved(to, done * byte_size(values.front().type()));
    Parts operands{add_offset(at.address, static_cast<int64_t>(at.offset))};
    llvm::append_range(operands, llvm::ArrayRef(values).drop_front(done).take_front(kMaxElements));
    builder_.append(Op::Store, Type::I32, 0, operands, at.attributes);
  }
}

Translator::Parts Translator::load(const llvm::LoadInst& instruction) {
  const llvm::Value* pointer = instruction.getPointerOperand();
  Place start = place(pointer, instruction.getAlign(), !instruction.isSimple());
  start.attributes.is_invariant = instruction.hasMetadata(llvm::LLVMContext::MD_invariant_load);
  if (instruction.getPointerAddressSpace() == kConstant) {
    start.attributes.is_invariant = true;
    llvm::APInt offset(bit_width(address_type_), 0);
    const std::optional<unsigned> position =
        structure_argument(*pointer->stripAndAccumulateConstantOffsets(layout_, offset, true));
    const uint64_t size = layout_.getTypeStoreSize(instruction.getType());
    if (position && offset.ult(UINT32_MAX) &&
        offset.getZExtValue() + size <= function_.signature.arguments[*position].size) {
      start.argument = position;
      start.offset = offset.getZExtValue();
    }
  }

  Parts values;
  for_each_field(instruction.getType(), start, [&](llvm::Type* type, const Place& at) {
    if (is_regular(type)) {
      const llvm::Type* element = type->getScalarType();
      const Type stored = is_offset(element) ? address_type_ : scalar_type(element);
      for (const Value value : load_elements(stored, undefined(type).size(), at)) {
        values.push_back(narrow_pointer(value, element));
      }
      return;
    }
    const uint64_t size = layout_.getTypeStoreSize(type);
    const unsigned unit = unit_bytes(size);
    Pieces pieces;
    for (const Value value : load_elements(ir::integer_type(unit), size / unit, at))
      pieces.push_back({value, 8 * unit});
    values.append(from_pieces(pieces, type));
  });
  return values;
}

void Translator::store(const llvm::StoreInst& instruction) {
  const Parts values = parts(instruction.getValueOperand());
  llvm::ArrayRef<Value> left = values;
  const Place start = place(instruction.getPointerOperand(), instruction.getAlign(), !instruction.isSimple());
  for_each_field(instruction.getValueOperand()->getType(), start, [&](llvm::Type* type, const Place& at) {
    Parts field(left.take_front(undefined(type).size()));
    left = left.drop_front(field.size());
    if (is_regular(type)) {
      for (Value& value : field)
        value = widen_pointer(value, type->getScalarType(), instruction.getValueOperand());
      return store_elements(field, at);
    }
    const uint64_t size = layout_.getTypeStoreSize(type);
    const unsigned unit = unit_bytes(size);
    const Pieces pieces = to_pieces(field, type);
    Parts units;
    for (uint64_t done = 0; done < size; done += unit)
      units.push_back(bits_at(builder_, pieces, 8 * done, 8 * unit));
    store_elements(units, at);
  });
}

Translator::Parts Translator::atomic(const llvm::Instruction& instruction) {
  const llvm::Type* source_type = instruction.getOperand(1)->getType();
  const auto* update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction);
  const std::optional<Operation> operation =
      update != nullptr ? operation_of(update->getOperation()) : Operation::CompareExchange;
  const unsigned bytes = byte_size(scalar_type(source_type));
  if (!operation || bytes < 4 || bytes > byte_size(address_type_) || source_type->isVectorTy() ||
      is_offset(source_type) || !is_regular(source_type)) {
    unsupported("this atomic operation");
  }

  Place at = place(instruction.getOperand(0), llvm::Align(bytes), false);
  // The library's functions take a lock instead, so only Clang's own built-ins get here.
  if (bytes > 4 && at.attributes.space == ir::Space::Local) unsupported("this 64-bit atomic on local memory");
  at.attributes.operation = *operation;
  Parts operands{at.address};
  for (const llvm::Use& operand : llvm::drop_begin(instruction.operands())) {
    operands.push_back(builder_.bitcast(scalar(operand), ir::integer_type(bytes)));
  }
  const Value old = builder_.append(Op::Atomic, ir::integer_type(bytes), 1, operands, at.attributes).result();
  Parts results{builder_.bitcast(old, scalar_type(source_type))};
  if (update == nullptr) results.push_back(builder_.compare(ir::Condition::Eq, old, operands[1]));
  return results;
}

}  // namespace cruller::frontend
