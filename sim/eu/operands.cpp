#include "sim/eu/operands.hpp"

#include <fmt/core.h>

#include <bit>

namespace cruller::sim::eu {
namespace {

using gen::Arf;
using gen::Operand;
using gen::Predicate;
using gen::Type;

constexpr Rule kIndirectAddress{"indirect-address", "IVB PRM vol. 4 part 3, 3.3.6 and 4.4.3"};

unsigned indirect_offset(const Thread& thread, const Step& step, const Operand& operand, unsigned which,
                         unsigned lane) {
  unsigned subregister = operand.address_subregister;
  unsigned element = step.element_offsets[which][lane];
  if (step.instruction.opcode == gen::Opcode::Movi && which == 0) {
    subregister += lane;
    element = 0;
  } else if (operand.region.vertical == gen::kAddressPerRow) {
    subregister += lane / operand.region.width;
  } else if (const unsigned half = step.instruction.exec_size / 2;
             step.generation < gen::Generation::Gen8 && lane >= half && !operand.is_scalar() &&
             step.element_offsets[kDestination][half] >= gen::kRegisterBytes) {
    // Each of two destination registers has an address of its own.
    ++subregister;
    element = step.element_offsets[which][lane - half];
  }
  const unsigned size = size_of(operand.type);
  const unsigned offset = uint16_t(thread.address[subregister % 16] + operand.address_offset + element);
  if (subregister >= 16 || offset % size != 0 || offset >= sizeof thread.grf) {
    throw Fault(
        kIndirectAddress,
        fmt::format(
            "for lane {}, a0.{} leads to byte {} of the general registers, where no {}-byte element starts",
            step.instruction.channel_offset + lane, subregister, offset, size));
  }
  return offset;
}

uint8_t* element_address(Thread& thread, const Step& step, const Operand& operand, unsigned which,
                         unsigned lane) {
  if (operand.indirect) return thread.grf + indirect_offset(thread, step, operand, which, lane);
  const unsigned offset = step.element_offsets[which][lane];
  return bytes(thread, offset_in_thread(operand) +
                           (operand.is(Arf::Accumulator) ? offset / size_of(operand.type) * 8 : offset));
}

// A sign, three bits of exponent biased by 3, and four of mantissa.
uint32_t restricted_float(uint32_t bits) {
  const uint32_t sign = (bits & 0x80) << 24;
  return (bits & 0x7F) == 0 ? sign : sign | ((bits & 0x7F) + (124 << 4)) << 19;
}

// A vector lies over the destination's bytes: for a dword stride, Intel's compiler fills every other nibble.
uint64_t immediate_element(const Step& step, const Operand& operand, unsigned lane) {
  const unsigned element = step.element_offsets[kDestination][lane] / size_of(operand.type);
  const uint64_t nibble = operand.immediate >> element % 8 * 4 & 0xF;
  switch (operand.type) {
    case Type::UV: return nibble;
    case Type::V: return uint16_t((nibble ^ 8) - 8);
    case Type::VF: return restricted_float(operand.immediate >> element % 4 * 8);
    default: return operand.immediate;
  }
}

// Sets each group of `size` bits that has any bit set.
uint32_t spread_any(uint32_t flags, unsigned size) {
  uint32_t result = 0;
  for (unsigned first = 0; first < 32; first += size) {
    const uint32_t group = low_lanes(size) << first;
    if ((flags & group) != 0) result |= group;
  }
  return result;
}

uint32_t combined_flags(Thread& thread, const gen::Instruction& instruction) {
  const Predicate predicate = instruction.predicate;
  const auto flag = [&](unsigned reg) { return std::rotr(thread.flags[reg], instruction.flag % 2 * 16); };
  const uint32_t flags = flag(instruction.flag / 2);
  if (predicate == Predicate::Normal) return flags;
  if (is_align16(instruction) && predicate < Predicate::Any4H) {
    return (flags >> (int(predicate) - int(Predicate::AnyV)) & 0x11111111) * 0xF;  // .x, .y, .z, .w
  }
  if (predicate == Predicate::AnyV || predicate == Predicate::AllV) {
    thread.unread_flags = 0;
    return predicate == Predicate::AnyV ? flag(0) | flag(1) : flag(0) & flag(1);
  }
  const unsigned rank = unsigned(predicate) - unsigned(Predicate::Any2H);
  return rank % 2 == 0 ? spread_any(flags, 2 << rank / 2) : ~spread_any(~flags, 2 << rank / 2);
}

}  // namespace

unsigned offset_in_thread(const Operand& operand) {
  if (operand.is_grf()) return operand.byte_address();
  const unsigned number = operand.reg & 0xF;
  switch (Arf(operand.reg & 0xF0)) {
    case Arf::Accumulator:
      return offsetof(Thread, accumulator) +
             (number * gen::kRegisterBytes + operand.offset) / size_of(operand.type) * 8;
    case Arf::Address: return offsetof(Thread, address) + operand.offset;
    case Arf::Flag: return offsetof(Thread, flags) + 4 * number + operand.offset;
    case Arf::ChannelEnable: return offsetof(Thread, active) + operand.offset;
    case Arf::State: return offsetof(Thread, state) + operand.offset;
    case Arf::Control: return offsetof(Thread, control) + operand.offset;
    case Arf::Notification: return offsetof(Thread, notifications) + operand.offset;
    case Arf::Ip: return offsetof(Thread, ip) + operand.offset;
    case Arf::Timestamp: return offsetof(Thread, timestamp) + operand.offset;
    default: return offsetof(Thread, temporaries);
  }
}

uint64_t read_element(Thread& thread, const Step& step, unsigned which, unsigned lane) {
  const Operand& operand = step.instruction.src[which];
  if (operand.is_immediate()) return immediate_element(step, operand, lane);
  // The rest of tm0 is undefined.
  if (operand.is(Arf::Timestamp) &&
      operand.offset + step.element_offsets[which][lane] >= sizeof thread.timestamp)
    return 0;
  const unsigned unused = 64 - 8 * size_of(operand.type);
  return load<uint64_t>(element_address(thread, step, operand, which, lane)) << unused >> unused;
}

void write_element(Thread& thread, const Step& step, unsigned lane, uint64_t bits) {
  const Operand& dst = step.instruction.dst;
  if (dst.is_null()) return;
  uint8_t* to = element_address(thread, step, dst, kDestination, lane);
  switch (dst.is(Arf::Accumulator) ? 8 : size_of(dst.type)) {
    case 1: return store(to, uint8_t(bits));
    case 2: return store(to, uint16_t(bits));
    case 4: return store(to, uint32_t(bits));
    default: return store(to, bits);
  }
}

int64_t& implicit_accumulator(Thread& thread, const gen::Instruction& instruction, unsigned lane) {
  // Floats have acc0 and acc1, integers acc0 alone.
  const Type type = execution_type(instruction);
  const unsigned elements = (is_float(type) ? 2 : 1) * gen::kRegisterBytes / size_of(type);
  return thread.accumulator[(instruction.channel_offset + lane) % elements];
}

uint32_t predicate_lanes(Thread& thread, const gen::Instruction& instruction) {
  if (instruction.predicate == Predicate::None) return ~0U;
  thread.unread_flags &= ~(1U << instruction.flag / 2);
  const uint32_t lanes = combined_flags(thread, instruction) >> instruction.channel_offset;
  return instruction.predicate_inverted ? ~lanes : lanes;
}

uint32_t unpredicated_lanes(const Thread& thread, const gen::Instruction& instruction) {
  return (instruction.no_mask ? ~0U : thread.active >> instruction.channel_offset) &
         low_lanes(instruction.exec_size);
}

}  // namespace cruller::sim::eu
