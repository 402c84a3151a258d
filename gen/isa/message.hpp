// Messages to the shared functions: their descriptors, and the sizes of their payloads.
//
// A payload is an optional header register, the addresses, then the data. Per-lane values are dwords (A64
// addresses and qword data are qwords), one run of whole registers for each channel or element.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gen/isa/instruction.hpp"

namespace cruller::gen {

// Binding table indices with a meaning of their own.
constexpr uint8_t kSurfaceStatelessIncoherent = 253;  // from Gen8
constexpr uint8_t kSurfaceSlm = 254;
constexpr uint8_t kSurfaceStateless = 255;

enum class MessageKind : uint8_t {
  // Up to four consecutive dwords for each lane, from a dword-aligned address; see `channels`.
  UntypedRead,
  UntypedWrite,
  // `count` (1, 2 or 4) bytes at any address, in the low end of each lane's dword. A read leaves junk above.
  ByteRead,
  ByteWrite,
  // `count` (1, 2, 4 or 8) elements for each lane. Without a64: dwords only, one, at an index in dwords.
  DwordRead,
  DwordWrite,
  QwordRead,
  QwordWrite,
  Atomic,  // with a64, SIMD8 only
  // `count` (1, 2, 4 or 8) owords. The header holds the address: in dword 2 (counting owords, but bytes for
  // an unaligned read, which needs dword alignment), or with a64 in qword 0 (bytes). Unless they are NoMask,
  // aligned blocks and scratch follow the execution mask, which repeats every two registers.
  BlockRead,
  UnalignedBlockRead,
  BlockWrite,
  // `count` (1, 2, 4 or 8) registers at `scratch_offset`. The header is a copy of r0.
  ScratchRead,
  ScratchWrite,
  // SIMD8. The addresses are `count` of u, v, r and the LOD. Before Gen9 they need a header, with the lanes'
  // mask in dword 7.
  TypedRead,
  TypedWrite,
  TypedAtomic,
  // `count` registers. Header: x in bytes, y, and (height - 1) << 16 | (width - 1).
  MediaRead,
  MediaWrite,
  // The header is any register; if `returns`, the reply arrives once earlier writes are visible. Gen11 has
  // another for SLM, with kSurfaceSlm, and Ivy Bridge another for typed writes, with `render_cache`.
  Fence,
  // `count` parameters. Fewer than four `channels` need a header, which masks them at bits 15:12 of dword 2.
  Sampler,
  SamplerFlush,  // the header is any register; the reply arrives once the sampler's cache is empty
  Barrier,       // dword 2 of the payload is r0.2 & barrier_id_mask(); then `wait n0`
  EndOfThread,   // the payload is a copy of r0, in r112 or above
};

// These rest on the order of the enumerators.
constexpr bool is_untyped(MessageKind kind) { return kind <= MessageKind::UntypedWrite; }
constexpr bool is_scattered(MessageKind kind) {
  return kind >= MessageKind::ByteRead && kind <= MessageKind::QwordWrite;
}
constexpr bool is_block(MessageKind kind) {
  return kind >= MessageKind::BlockRead && kind <= MessageKind::BlockWrite;
}
// Any of those above, or an atomic: it reaches a buffer, SLM or stateless memory, as `surface` says.
constexpr bool is_buffer_access(MessageKind kind) { return kind <= MessageKind::BlockWrite; }
constexpr bool is_scratch(MessageKind kind) {
  return kind == MessageKind::ScratchRead || kind == MessageKind::ScratchWrite;
}
constexpr bool is_typed(MessageKind kind) {
  return kind >= MessageKind::TypedRead && kind <= MessageKind::TypedAtomic;
}
constexpr bool is_media_block(MessageKind kind) {
  return kind == MessageKind::MediaRead || kind == MessageKind::MediaWrite;
}
constexpr bool writes_memory(MessageKind kind) {
  using enum MessageKind;
  return kind == UntypedWrite || kind == ByteWrite || kind == DwordWrite || kind == QwordWrite ||
         kind == Atomic || kind == BlockWrite || kind == ScratchWrite || kind == TypedWrite ||
         kind == TypedAtomic || kind == MediaWrite;
}

constexpr uint32_t barrier_id_mask(const Traits& traits) {
  return traits.generation < Generation::Gen9    ? 0x0F000000
         : traits.generation < Generation::Gen11 ? 0x8F000000
                                                 : 0x7F000000;
}

// The integer operations have the hardware's values. Compare-and-write takes the expected value first.
enum class AtomicOperation : uint8_t {
  CompareWrite8Bytes,
  And,
  Or,
  Xor,
  Move,
  Increment,
  Decrement,
  Add,
  Subtract,
  ReverseSubtract,
  SignedMax,
  SignedMin,
  UnsignedMax,
  UnsignedMin,
  CompareWrite,
  PreDecrement,
  FloatMax = 17,
  FloatMin,
  FloatCompareWrite
};
unsigned operand_count(AtomicOperation operation);

// With the order of the parameters. Those left off the end are zero.
enum class SamplerOperation : uint8_t {
  Sample = 0,          // u, v, r
  SampleLod = 2,       // lod, u, v, r
  Load = 7,            // u, v, lod, r; before Gen9 u, lod, v, r
  Size = 10,           // lod
  SampleLodZero = 24,  // u, v, r; from Gen9
  LoadLodZero = 26,    // u, v, r; from Gen9
};

struct Message {
  MessageKind kind = MessageKind::UntypedRead;
  uint8_t simd = 16;    // 8 or 16, where each lane has an address
  uint8_t surface = 0;  // binding table index; one of the stateless two with a64
  bool a64 = false;
  uint8_t channels = 0xF;  // bit N: channel N is carried
  uint8_t count = 1;
  bool header = false;  // where it is optional

  AtomicOperation atomic = AtomicOperation::Add;
  bool wide = false;     // an a64 atomic on qwords
  bool returns = false;  // atomics and fences

  bool constant_cache = false;  // block and dword reads
  bool render_cache = false;    // a fence
  bool high_half = false;  // a typed message for lanes 8-15 or 24-31; one oword in a register's upper half
  uint16_t scratch_offset = 0;  // in registers, below 4096
  bool dword_mask = true;       // scratch follows the execution mask dword by dword, not oword by oword

  SamplerOperation sampler_operation = SamplerOperation::SampleLodZero;
  uint8_t sampler = 0;
  bool half_result = false;  // the sampler returns 16-bit channels

  bool operator==(const Message&) const = default;
};

// In registers.
struct MessageLengths {
  unsigned address = 0;  // with the header
  unsigned data = 0;
  unsigned response = 0;
};
MessageLengths lengths_of(const Message& message);

bool has_message(const Traits& traits, const Message& message);

// A send of the payload at register `address`, or a split send if the data lie apart at `data`. The caller
// adds the channel offset, NoMask and any predicate. Throws EncodingError if the GPU has no such send.
Instruction make_send(const Traits& traits, const Message& message, unsigned exec_size, unsigned response,
                      unsigned address, std::optional<unsigned> data = std::nullopt);

// Nothing for a message that compute has no use for. `payload_length` counts both parts of a split send.
std::optional<Message> decode_message(const Traits& traits, SharedFunction function, uint32_t descriptor,
                                      unsigned payload_length);

// Such as "untyped read simd16 xyzw", without the surface's index, the sampler's or the scratch offset.
std::string to_string(const Message& message);

constexpr unsigned message_length(uint32_t descriptor) { return descriptor >> 25 & 0xF; }
constexpr unsigned response_length(uint32_t descriptor) { return descriptor >> 20 & 0x1F; }
constexpr bool has_header(uint32_t descriptor) { return (descriptor >> 19 & 1) != 0; }
constexpr unsigned extended_message_length(uint32_t extended_descriptor) {
  return extended_descriptor >> 6 & 0xF;
}

}  // namespace cruller::gen
