// The descriptors' fields are those of Mesa's src/intel/compiler/brw/brw_eu.h and elk/elk_eu.h, and of
// Intel's visa/iga/IGALibrary/Backend/Messages/MessageDecoderHDC.cpp.
#include "gen/isa/message.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <span>

#include "gen/isa/encoding.hpp"

namespace cruller::gen {
namespace {

enum class Member : uint8_t {
  None,
  Surface,
  Simd,
  Channels,
  Count,
  Atomic,
  Wide,
  Returns,
  HighHalf,
  ScratchOffset,
  DwordMask,
  SamplerOperation,
  Sampler,
  HalfResult
};

// A member of Message in a descriptor: the value itself, or its index among `meanings`.
struct Field {
  Member member = Member::None;
  uint8_t low = 0;
  uint8_t width = 0;
  std::span<const int> meanings;
};

constexpr std::array kSimd8Or16{8, 16};
constexpr std::array kSimd16Or8{16, 8};
constexpr std::array kUntypedSimd{-1, 16, 8};
constexpr std::array kSamplerSimd{-1, 8, 16};
constexpr std::array kBytes{1, 2, 4};
constexpr std::array kElements{1, 2, 4, 8};
constexpr std::array kGen7ScratchRegisters{1, 2, -1, 4};
constexpr std::array kOwords{1, -1, 2, 4, 8};
constexpr std::array kOneOword{-1, 1};
constexpr std::array kEnabledChannels{15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1};
constexpr std::array kSlotGroups{-1, 0, 1};
constexpr std::array kFloatAtomics{-1, int(AtomicOperation::FloatMax), int(AtomicOperation::FloatMin),
                                   int(AtomicOperation::FloatCompareWrite)};
constexpr std::array kSamplerOperations = [] {
  std::array<int, 32> meanings{};
  meanings.fill(-1);
  using enum SamplerOperation;
  for (const SamplerOperation known : {Sample, SampleLod, Load, Size, SampleLodZero, LoadLodZero})
    meanings[int(known)] = int(known);
  return meanings;
}();

constexpr Field kSurface{Member::Surface, 0, 8};
constexpr Field kChannels{Member::Channels, 8, 4, kEnabledChannels};
constexpr Field kIntegerAtomic{Member::Atomic, 8, 4};
constexpr Field kFloatAtomic{Member::Atomic, 8, 3, kFloatAtomics};
constexpr Field kReturns{Member::Returns, 13, 1};
constexpr Field kAtomicSimd{Member::Simd, 12, 1, kSimd16Or8};

using Fields = std::array<Field, 5>;
constexpr Fields kUntyped{{kSurface, kChannels, {Member::Simd, 12, 2, kUntypedSimd}}};
constexpr Fields kTyped{{kSurface, kChannels, {Member::HighHalf, 12, 2, kSlotGroups}}};
constexpr Fields kGen7Typed{{kSurface, kChannels, {Member::HighHalf, 13, 1}}};
constexpr Fields kAtomic{{kSurface, kIntegerAtomic, kAtomicSimd, kReturns}};
constexpr Fields kTypedAtomic{{kSurface, kIntegerAtomic, {Member::HighHalf, 12, 1}, kReturns}};
constexpr Fields kByte{{kSurface, {Member::Simd, 8, 1, kSimd8Or16}, {Member::Count, 10, 2, kBytes}}};
constexpr Fields kDword{{kSurface, {Member::Simd, 8, 1, kSimd8Or16}}};
// With these a byte message can also move 8 bytes, in a qword for each lane.
constexpr Fields kA64Scattered{
    {kSurface, {Member::Count, 10, 2, kElements}, {Member::Simd, 12, 1, kSimd8Or16}}};
constexpr Fields kBlock{{kSurface, {Member::Count, 8, 3, kOwords}}};
constexpr Fields kHighBlock{{kSurface, {Member::Count, 8, 3, kOneOword}, {Member::HighHalf, 8, 1}}};
constexpr Fields kScratch{
    {{Member::ScratchOffset, 0, 12}, {Member::Count, 12, 2, kElements}, {Member::DwordMask, 16, 1}}};
constexpr Fields kGen7Scratch{{{Member::ScratchOffset, 0, 12},
                               {Member::Count, 12, 2, kGen7ScratchRegisters},
                               {Member::DwordMask, 16, 1}}};
constexpr Fields kSampler{{kSurface,
                           {Member::Sampler, 8, 4},
                           {Member::SamplerOperation, 12, 5, kSamplerOperations},
                           {Member::Simd, 17, 2, kSamplerSimd},
                           {Member::HalfResult, 30, 1}}};

// The descriptor bits that tell a message from its shared function's others.
struct Pattern {
  uint32_t value;
  uint32_t mask;
};
constexpr Pattern type(uint32_t number, unsigned subtype_low = 0, uint32_t subtype = 0) {
  return {number << 14 | subtype << subtype_low, 0x1FU << 14 | (subtype_low != 0 ? 3U << subtype_low : 0)};
}

enum class Header : uint8_t { Optional, Required, Forbidden, Unmarked };

struct Row {
  MessageKind kind;
  SharedFunction function;
  bool a64;
  Header header;
  Pattern pattern;
  Fields fields;
  Generation first = Generation::Gen7;
  Generation last = Generation::Gen11;
};

using enum MessageKind;
using enum Header;
using enum Generation;
constexpr SharedFunction kPort0 = SharedFunction::DataPort0;
constexpr SharedFunction kPort1 = SharedFunction::DataPort1;
constexpr SharedFunction kRender = SharedFunction::RenderCache;
constexpr SharedFunction kConstant = SharedFunction::ConstantCache;

constexpr Row kRows[] = {
    {UntypedRead, kPort1, false, Optional, type(0x01), kUntyped},
    {UntypedWrite, kPort1, false, Optional, type(0x09), kUntyped},
    {UntypedRead, kPort1, true, Forbidden, type(0x11), kUntyped},
    {UntypedWrite, kPort1, true, Forbidden, type(0x19), kUntyped},
    {ByteRead, kPort0, false, Optional, type(0x04), kByte},
    {ByteWrite, kPort0, false, Optional, type(0x0C), kByte},
    {ByteRead, kPort1, true, Forbidden, type(0x10, 8, 0), kA64Scattered},
    {ByteWrite, kPort1, true, Forbidden, type(0x1A, 8, 0), kA64Scattered},
    {DwordRead, kPort0, false, Optional, type(0x03, 9, 1), kDword},
    {DwordRead, kConstant, false, Optional, type(0x03, 9, 1), kDword},
    {DwordWrite, kPort0, false, Optional, type(0x0B, 9, 1), kDword},
    {DwordRead, kPort1, true, Forbidden, type(0x10, 8, 1), kA64Scattered},
    {DwordWrite, kPort1, true, Forbidden, type(0x1A, 8, 1), kA64Scattered},
    {QwordRead, kPort1, true, Forbidden, type(0x10, 8, 2), kA64Scattered},
    {QwordWrite, kPort1, true, Forbidden, type(0x1A, 8, 2), kA64Scattered},
    {Atomic, kPort1, false, Optional, type(0x02), kAtomic},
    {Atomic, kPort1, false, Optional, type(0x1B), {{kSurface, kFloatAtomic, kAtomicSimd, kReturns}}},
    {Atomic,
     kPort1,
     true,
     Forbidden,
     type(0x12),
     {{kSurface, kIntegerAtomic, {Member::Wide, 12, 1}, kReturns}}},
    {Atomic, kPort1, true, Forbidden, type(0x1D), {{kSurface, kFloatAtomic, kReturns}}},
    {BlockRead, kPort0, false, Required, type(0x00), kBlock},
    {BlockRead, kPort0, false, Required, type(0x00), kHighBlock},
    {BlockRead, kConstant, false, Required, type(0x00), kBlock},
    {UnalignedBlockRead, kPort0, false, Required, type(0x01), kBlock},
    {UnalignedBlockRead, kPort0, false, Required, type(0x01), kHighBlock},
    {UnalignedBlockRead, kConstant, false, Required, type(0x01), kBlock},
    {BlockWrite, kPort0, false, Required, type(0x08), kBlock},
    {BlockWrite, kPort0, false, Required, type(0x08), kHighBlock},
    {BlockRead, kPort1, true, Required, type(0x14, 11, 0), kBlock},
    {UnalignedBlockRead, kPort1, true, Required, type(0x14, 11, 1), kBlock},
    {BlockWrite, kPort1, true, Required, type(0x15, 11, 0), kBlock},
    {ScratchRead, kPort0, false, Required, {2 << 17, 3 << 17}, kScratch, Gen8},
    {ScratchWrite, kPort0, false, Required, {3 << 17, 3 << 17}, kScratch, Gen8},
    {ScratchRead, kPort0, false, Required, {2 << 17, 3 << 17}, kGen7Scratch, Gen7, Gen75},
    {ScratchWrite, kPort0, false, Required, {3 << 17, 3 << 17}, kGen7Scratch, Gen7, Gen75},
    {TypedRead, kPort1, false, Optional, type(0x05), kTyped},
    {TypedWrite, kPort1, false, Optional, type(0x0D), kTyped},
    {TypedAtomic, kPort1, false, Optional, type(0x06), kTypedAtomic},
    {MediaRead, kPort1, false, Required, type(0x04, 9, 0), {{kSurface}}},
    {MediaWrite, kPort1, false, Required, type(0x0A, 9, 0), {{kSurface}}},
    {Fence, kPort0, false, Required, type(0x07), {{kSurface, kReturns}}},
    {Sampler, SharedFunction::Sampler, false, Optional, {0, 1 << 29}, kSampler},
    {SamplerFlush, SharedFunction::Sampler, false, Required, {0x7F << 12, 0x7F << 12}},
    {Barrier, SharedFunction::Gateway, false, Unmarked, {4, 7}},
    {EndOfThread, SharedFunction::ThreadSpawner, false, Unmarked, {0x10, 1}},
    // Ivy Bridge has no second data port.
    {UntypedRead, kPort0, false, Optional, type(0x05), kUntyped, Gen7, Gen7},
    {UntypedWrite, kPort0, false, Optional, type(0x0D), kUntyped, Gen7, Gen7},
    {Atomic, kPort0, false, Optional, type(0x06), kAtomic, Gen7, Gen7},
    {TypedRead, kRender, false, Optional, type(0x05), kGen7Typed, Gen7, Gen7},
    {TypedWrite, kRender, false, Optional, type(0x0D), kGen7Typed, Gen7, Gen7},
    {TypedAtomic, kRender, false, Optional, type(0x06), kTypedAtomic, Gen7, Gen7},
    {Fence, kRender, false, Required, type(0x07), {{kSurface, kReturns}}, Gen7, Gen7},
    // Haswell still takes these here too: Beignet sends them (gen7_encoder.cpp).
    {MediaRead, kRender, false, Required, type(0x04, 9, 0), {{kSurface}}, Gen7, Gen75},
    {MediaWrite, kRender, false, Required, type(0x0A, 9, 0), {{kSurface}}, Gen7, Gen75},
};

constexpr std::array kKindNames{"untyped read",
                                "untyped write",
                                "byte read",
                                "byte write",
                                "dword read",
                                "dword write",
                                "qword read",
                                "qword write",
                                "atomic",
                                "block read",
                                "unaligned block read",
                                "block write",
                                "scratch read",
                                "scratch write",
                                "typed read",
                                "typed write",
                                "typed atomic",
                                "media block read",
                                "media block write",
                                "fence",
                                "sampler",
                                "sampler cache flush",
                                "barrier",
                                "end of thread"};
constexpr std::array kAtomicNames{"cmpwr8b", "and",    "or",     "xor",  "mov",  "inc",   "dec",
                                  "add",     "sub",    "revsub", "imax", "imin", "umax",  "umin",
                                  "cmpwr",   "predec", "",       "fmax", "fmin", "fcmpwr"};

// Calls `visit` with the member, whatever its type.
template <class M, class Visit>
void with_member(M& message, Member member, Visit visit) {
  switch (member) {
    case Member::None: return;
    case Member::Surface: return visit(message.surface);
    case Member::Simd: return visit(message.simd);
    case Member::Channels: return visit(message.channels);
    case Member::Count: return visit(message.count);
    case Member::Atomic: return visit(message.atomic);
    case Member::Wide: return visit(message.wide);
    case Member::Returns: return visit(message.returns);
    case Member::HighHalf: return visit(message.high_half);
    case Member::ScratchOffset: return visit(message.scratch_offset);
    case Member::DwordMask: return visit(message.dword_mask);
    case Member::SamplerOperation: return visit(message.sampler_operation);
    case Member::Sampler: return visit(message.sampler);
    case Member::HalfResult: return visit(message.half_result);
  }
}

bool has_member(const Row& row, Member member) {
  return std::ranges::find(row.fields, member, &Field::member) != row.fields.end();
}

bool has_lane_addresses(MessageKind kind) {
  return is_untyped(kind) || is_scattered(kind) || kind == Atomic || is_typed(kind) || kind == Sampler;
}

bool has_row(const Traits& traits, const Row& row) {
  return traits.generation >= row.first && traits.generation <= row.last &&
         (row.function != kPort1 || traits.has_second_data_port) && (!row.a64 || traits.has_a64_messages);
}

// What a row can express but a generation lacks (Mesa, elk_fs.cpp and the two lower_logical_sends.cpp).
bool is_available(const Traits& traits, const Message& message) {
  const Generation generation = traits.generation;
  const bool untyped = is_untyped(message.kind) || message.kind == Atomic;
  if (message.kind == Atomic && message.atomic >= AtomicOperation::FloatMax) return traits.has_float_atomics;
  if (generation >= Gen11)
    return !message.header ||
           !(is_typed(message.kind) || (untyped && message.surface < kSurfaceStatelessIncoherent));
  if (generation >= Gen9) return true;
  if (is_typed(message.kind)) return message.header;
  if (message.kind == Sampler)
    return message.sampler_operation < SamplerOperation::SampleLodZero &&
           (generation >= Gen8 || !message.half_result);
  return !(message.a64 && has_lane_addresses(message.kind) && message.simd != 8);
}

std::optional<uint32_t> pack(const Row& row, const Message& message) {
  if (row.kind != message.kind || (row.kind == Fence && (row.function == kRender) != message.render_cache) ||
      row.a64 != message.a64 || (row.function == kConstant) != message.constant_cache ||
      (row.header == Forbidden && message.header) ||
      (message.high_half && !has_member(row, Member::HighHalf)) ||
      (message.wide && !has_member(row, Member::Wide)) ||
      (row.a64 && row.kind == Atomic && message.simd != 8) ||
      ((row.kind == DwordRead || row.kind == DwordWrite) && !row.a64 && message.count != 1)) {
    return std::nullopt;
  }
  uint32_t descriptor = row.pattern.value;
  for (const Field& field : row.fields) {
    unsigned value = 0;
    with_member(message, field.member, [&](auto member) { value = static_cast<unsigned>(member); });
    if (!field.meanings.empty())
      value = std::ranges::find(field.meanings, int(value)) - field.meanings.begin();
    if (value >= (field.meanings.empty() ? 1U << field.width : field.meanings.size())) return std::nullopt;
    descriptor |= value << field.low;
  }
  return descriptor | uint32_t(row.header == Required || (row.header == Optional && message.header)) << 19;
}

std::optional<Message> unpack(const Row& row, uint32_t descriptor) {
  if ((descriptor & row.pattern.mask) != (row.pattern.value & row.pattern.mask)) return std::nullopt;
  if (row.header == (has_header(descriptor) ? Forbidden : Required)) return std::nullopt;
  Message message{.kind = row.kind,
                  .simd = 8,
                  .a64 = row.a64,
                  .header = row.header == Optional && has_header(descriptor),
                  .constant_cache = row.function == kConstant,
                  .render_cache = row.kind == Fence && row.function == kRender};
  for (const Field& field : row.fields) {
    int value = int(descriptor >> field.low & ((1U << field.width) - 1));
    if (!field.meanings.empty()) value = size_t(value) < field.meanings.size() ? field.meanings[value] : -1;
    if (value < 0) return std::nullopt;
    with_member(message, field.member, [&]<class T>(T& member) { member = static_cast<T>(value); });
  }
  return message;
}

struct Encoded {
  SharedFunction function;
  uint32_t descriptor;
};

std::optional<Encoded> find_encoding(const Traits& traits, const Message& message) {
  if (!is_available(traits, message)) return std::nullopt;
  for (const Row& row : kRows) {
    if (const std::optional<uint32_t> descriptor = has_row(traits, row) ? pack(row, message) : std::nullopt)
      return Encoded{row.function, *descriptor};
  }
  return std::nullopt;
}

// Some messages leave their count to the lengths.
void infer_count(Message& message, uint32_t descriptor, unsigned payload_length) {
  const auto at_least_one = [](int count) { return uint8_t(std::max(count, 1)); };
  const int parameters = int(payload_length) - (has_header(descriptor) ? 1 : 0);
  if (message.kind == MediaRead) message.count = at_least_one(int(response_length(descriptor)));
  if (message.kind == MediaWrite) message.count = at_least_one(parameters);
  if (message.kind == Sampler) message.count = at_least_one(parameters / (message.simd / 8));
  if (is_typed(message.kind))
    message.count = std::min<uint8_t>(at_least_one(parameters - int(lengths_of(message).data)), 4);
}

const char* name_of(SamplerOperation operation) {
  switch (operation) {
    case SamplerOperation::Sample: return "sample";
    case SamplerOperation::SampleLod: return "sample_l";
    case SamplerOperation::Load: return "ld";
    case SamplerOperation::Size: return "resinfo";
    case SamplerOperation::SampleLodZero: return "sample_lz";
    case SamplerOperation::LoadLodZero: return "ld_lz";
  }
  return "";
}

}  // namespace

unsigned operand_count(AtomicOperation operation) {
  using enum AtomicOperation;
  if (operation == Increment || operation == Decrement || operation == PreDecrement) return 0;
  return operation == CompareWrite || operation == CompareWrite8Bytes || operation == FloatCompareWrite ? 2
                                                                                                        : 1;
}

MessageLengths lengths_of(const Message& message) {
  const unsigned dwords =
      is_typed(message.kind) ? 1 : message.simd / 8;  // registers for a dword in each lane
  const unsigned header = message.header ? 1 : 0;
  const unsigned addresses =
      header + dwords * (is_typed(message.kind) || message.kind == Sampler ? message.count
                         : message.a64                                     ? 2
                                                                           : 1);
  const unsigned channels = std::popcount(message.channels);
  const unsigned owords = (message.count + 1) / 2;
  switch (message.kind) {
    case UntypedRead:
    case TypedRead: return {addresses, 0, channels * dwords};
    case UntypedWrite:
    case TypedWrite: return {addresses, channels * dwords, 0};
    case ByteRead: return {addresses, 0, message.count == 8 ? 2 * dwords : dwords};
    case ByteWrite: return {addresses, message.count == 8 ? 2 * dwords : dwords, 0};
    case DwordRead: return {addresses, 0, message.count * dwords};
    case DwordWrite: return {addresses, message.count * dwords, 0};
    case QwordRead: return {addresses, 0, 2 * message.count * dwords};
    case QwordWrite: return {addresses, 2 * message.count * dwords, 0};
    case Atomic:
    case TypedAtomic: {
      const unsigned value =
          dwords * (message.wide || message.atomic == AtomicOperation::CompareWrite8Bytes ? 2 : 1);
      return {addresses, operand_count(message.atomic) * value, message.returns ? value : 0};
    }
    case BlockRead:
    case UnalignedBlockRead: return {1, 0, owords};
    case BlockWrite: return {1, owords, 0};
    case ScratchRead:
    case MediaRead: return {1, 0, message.count};
    case ScratchWrite:
    case MediaWrite: return {1, message.count, 0};
    case Fence: return {1, 0, message.returns ? 1U : 0U};
    case Sampler: return {addresses, 0, channels * (message.half_result ? 1 : dwords)};
    case SamplerFlush: return {1, 0, 1};
    case Barrier:
    case EndOfThread: return {1, 0, 0};
  }
  return {};
}

bool has_message(const Traits& traits, const Message& message) {
  return find_encoding(traits, message).has_value();
}

Instruction make_send(const Traits& traits, const Message& message, unsigned exec_size, unsigned response,
                      unsigned address, std::optional<unsigned> data) {
  const MessageLengths lengths = lengths_of(message);
  const bool split = data && lengths.data != 0;
  const unsigned first_length = lengths.address + (split ? 0 : lengths.data);
  const std::optional<Encoded> encoded = find_encoding(traits, message);
  if (!encoded || (split && !traits.has_split_send) || first_length > 15 || lengths.data > 15 ||
      lengths.response > 16)
    throw EncodingError("the hardware has no such message: " + to_string(message));
  return {.opcode = split ? Opcode::Sends : Opcode::Send,
          .exec_size = uint8_t(exec_size),
          .dst = lengths.response != 0 ? grf(response, Type::UD) : null_register(),
          .src = {grf(address, Type::UD), split ? grf(*data, Type::UD) : Operand{}},
          .shared_function = encoded->function,
          .end_of_thread = message.kind == EndOfThread,
          .descriptor = encoded->descriptor | first_length << 25 | lengths.response << 20,
          .extended_descriptor = split ? lengths.data << 6 : 0};
}

std::optional<Message> decode_message(const Traits& traits, SharedFunction function, uint32_t descriptor,
                                      unsigned payload_length) {
  for (const Row& row : kRows) {
    std::optional<Message> message =
        row.function == function && has_row(traits, row) ? unpack(row, descriptor) : std::nullopt;
    if (!message || !is_available(traits, *message)) continue;
    infer_count(*message, descriptor, payload_length);
    return message;
  }
  return std::nullopt;
}

std::string to_string(const Message& message) {
  const MessageKind kind = message.kind;
  std::string text = kKindNames[size_t(kind)];
  const auto add = [&](bool wanted, std::string_view word) {
    if (wanted) text += fmt::format(" {}", word);
  };
  std::string channels;
  for (unsigned i = 0; i < 4; ++i) {
    if ((message.channels >> i & 1) != 0) channels += "xyzw"[i];
  }
  const bool atomic = kind == Atomic || kind == TypedAtomic;
  add(kind == Sampler, name_of(message.sampler_operation));
  add(atomic, kAtomicNames[size_t(message.atomic)]);
  add(has_lane_addresses(kind) && !is_typed(kind), fmt::format("simd{}", message.simd));
  add(is_untyped(kind) || kind == TypedRead || kind == TypedWrite, channels);
  add(is_scattered(kind) || is_block(kind) || is_scratch(kind), fmt::format("x{}", message.count));
  if (is_buffer_access(kind)) {
    add(true, message.a64                                      ? "a64"
              : message.surface == kSurfaceSlm                 ? "slm"
              : message.surface >= kSurfaceStatelessIncoherent ? "a32"
                                                               : "surface");
  }
  add(message.constant_cache, "constant");
  add(message.render_cache, "render-cache");
  add(kind == Fence && message.surface == kSurfaceSlm, "slm");
  add(message.wide, "64-bit");
  add(message.returns, "returning");
  add(message.high_half, "high");
  add(message.half_result, "half");
  add(message.header, "header");
  add(is_scratch(kind) && !message.dword_mask, "oword-mask");
  return text;
}

}  // namespace cruller::gen
