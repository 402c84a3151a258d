// Untyped, scattered, block, scratch and atomic messages.
#include <fmt/core.h>

#include "sim/eu/atomics.hpp"
#include "sim/eu/send.hpp"
#include "sim/eu/worker.hpp"

namespace cruller::sim::eu {
namespace {

using gen::kRegisterBytes;
using enum gen::MessageKind;

constexpr std::string_view kMesaMessages = "Mesa, src/intel/compiler/brw/brw_lower_logical_sends.cpp";
// Silicon drops the low bits, and programs with sloppy pointer casts live with that.
constexpr Rule kMisaligned{"misaligned-access", kMesaMessages, /*advisory=*/true};
constexpr Rule kScratchRange{"scratch-range", "IVB PRM vol. 2 part 2, 1.7.1.5 and MEDIA_VFE_STATE"};

constexpr unsigned kOwordBytes = 16;
constexpr uint32_t kBasePointerMask = ~0x3FFU;

template <class T>
void apply_atomic_of(const Transaction& transaction, unsigned lane, uint8_t* target) {
  const T old =
      target != nullptr ? run_atomic<T>(transaction.message, target, transaction.data + lane * sizeof(T)) : 0;
  if (transaction.message.returns) store(transaction.response + lane * sizeof(T), old);
}

class BufferAccess {
 public:
  explicit BufferAccess(const Transaction& transaction)
      : transaction_(transaction),
        message_(transaction.message),
        worker_(*transaction.thread.worker),
        window_(transaction.thread.windows[transaction.step.window]) {
    const gen::MessageKind kind = message_.kind;
    space_ = {is_scratch(kind) ? gen::kSurfaceStateless : message_.surface, message_.a64,
              writes_memory(kind)};
    // The header of a 32-bit stateless message has a base address where r0 has the scratch pointer.
    const bool stateless = !message_.a64 && space_.surface >= gen::kSurfaceStatelessIncoherent &&
                           space_.surface != gen::kSurfaceSlm;
    base_ = stateless ? transaction.header_dword(5) & kBasePointerMask : 0;
  }

  void run() {
    if (is_block(message_.kind) || is_scratch(message_.kind)) return block();
    uint32_t lanes = transaction_.lanes & low_lanes(message_.simd);
    const bool scattered = is_scattered(message_.kind);
    if (message_.header && !scattered) lanes &= transaction_.header_dword(7);
    const uint32_t global_offset = scattered ? transaction_.header_dword(2) : 0;
    unsigned current = 0;
    try {
      for_each_lane(lanes, [&](unsigned lane) {
        current = lane;
        one_lane(lane, message_.a64 ? load<uint64_t>(transaction_.addresses + 8 * lane)
                                    : load<uint32_t>(transaction_.addresses + 4 * lane) + global_offset);
      });
    } catch (Fault& fault) {
      fault.add("lane", std::to_string(transaction_.step.instruction.channel_offset + current));
      throw;
    }
  }

 private:
  uint64_t aligned(uint64_t address, unsigned alignment) const {
    if ((address & (alignment - 1)) != 0) [[unlikely]] {
      violate(kMisaligned, fmt::format("{:#x} is not a multiple of {}", address, alignment));
    }
    return address & ~uint64_t{alignment - 1};
  }

  uint8_t* locate(uint64_t address, unsigned size) {
    uint8_t* host = worker_.memory().locate(space_, base_ + address, size, window_);
    out_of_bounds_ |= host == nullptr;
    if (host != nullptr) worker_.trace_access(space_, base_ + address, size);
    return host;
  }

  // Moves one element between memory and byte `at` of the data or the response.
  template <class T>
  void move(uint64_t address, unsigned at) {
    transfer<T>(locate(address, sizeof(T)), at);
  }

  template <class T>
  void transfer(uint8_t* host, unsigned at) {
    if (!space_.writes) {
      store(transaction_.response + at, host != nullptr ? load<T>(host) : T{});
    } else if (host != nullptr) {
      store(host, load<T>(transaction_.data + at));
    }
  }

  template <class T>
  void move_elements(unsigned lane, uint64_t address, uint32_t elements) {
    address = aligned(address, sizeof(T));
    // Each element has its own bounds check, which matters only at the edge of the window.
    const unsigned span = std::bit_width(elements) * sizeof(T);
    uint8_t* whole = window_.covers(base_ + address, span) ? locate(address, span) : nullptr;
    unsigned at = lane * sizeof(T);
    for_each_lane(elements, [&](unsigned element) {
      const unsigned offset = element * sizeof(T);
      transfer<T>(whole != nullptr ? whole + offset : locate(address + offset, sizeof(T)), at);
      at += message_.simd * sizeof(T);
    });
  }

  void move_bytes(unsigned lane, uint64_t address) {
    if (message_.count == 8) return move<uint64_t>(address, 8 * lane);
    if (!space_.writes)
      store(transaction_.response + 4 * lane, uint32_t(uint64_t{kJunkBits} << 8 * message_.count));
    if (message_.count == 1) return move<uint8_t>(address, 4 * lane);
    if (message_.count == 2) {
      move<uint16_t>(address, 4 * lane);
    } else {
      move<uint32_t>(address, 4 * lane);
    }
    // A read across the end of a surface gives the bytes inside it. On Haswell, Beignet's vload3 of bytes
    // gathers four, and its utests check the last three of a buffer.
    for (unsigned i = 0; out_of_bounds_ && !space_.writes && i < message_.count; ++i)
      move<uint8_t>(address + i, 4 * lane + i);
  }

  void one_lane(unsigned lane, uint64_t address) {
    out_of_bounds_ = false;
    switch (message_.kind) {
      case UntypedRead:
      case UntypedWrite: move_elements<uint32_t>(lane, address, message_.channels); break;
      case ByteRead:
      case ByteWrite: move_bytes(lane, address); break;
      case DwordRead:
      case DwordWrite:
        move_elements<uint32_t>(lane, message_.a64 ? address : address * 4, low_lanes(message_.count));
        break;
      case QwordRead:
      case QwordWrite: move_elements<uint64_t>(lane, address, low_lanes(message_.count)); break;
      default: {
        const unsigned size = is_wide_atomic(message_) ? 8 : 4;
        apply_atomic(transaction_, lane, locate(aligned(address, size), size));
      }
    }
    if (out_of_bounds_) worker_.count_out_of_bounds();
  }

  uint64_t scratch_address() const {
    const uint32_t offset = message_.scratch_offset * kRegisterBytes;
    const uint32_t size = worker_.dispatch().scratch_bytes_per_thread;
    const uint32_t end = offset + message_.count * kRegisterBytes;
    if (end > size)
      throw Fault(
          kScratchRange,
          fmt::format("the message reaches byte {} of the thread's {} bytes of scratch space", end, size));
    if (base_ != worker_.scratch_pointer(transaction_.thread)) {
      throw Fault(kScratchRange, "the header does not hold the thread's scratch pointer, as r0 does");
    }
    return offset;
  }

  uint64_t block_address() const {
    if (is_scratch(message_.kind)) return scratch_address();
    const bool unaligned = message_.kind == UnalignedBlockRead;
    if (message_.a64) return aligned(load<uint64_t>(transaction_.header), unaligned ? 4 : kOwordBytes);
    return unaligned ? aligned(transaction_.header_dword(2), 4)
                     : uint64_t{transaction_.header_dword(2)} * kOwordBytes;
  }

  // The dwords of every 16 that the execution mask lets through. Some messages take it four at a time.
  uint32_t block_mask() const {
    const gen::Instruction& instruction = transaction_.step.instruction;
    if (message_.kind == UnalignedBlockRead ||
        (instruction.no_mask && instruction.predicate == gen::Predicate::None))
      return ~0U;
    uint32_t mask = instruction.exec_size <= 8 ? transaction_.lanes * 0x101 : transaction_.lanes;
    if (message_.kind == BlockRead || (is_scratch(message_.kind) && !message_.dword_mask)) {
      mask = ((mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111) * 0xF;
    }
    return mask;
  }

  void block() {
    const uint64_t address = block_address();
    const unsigned size = message_.count * (is_scratch(message_.kind) ? kRegisterBytes : kOwordBytes);
    const unsigned first = message_.high_half ? kOwordBytes : 0;
    const uint32_t mask = block_mask();
    if (uint16_t(mask) == 0xFFFF && window_.covers(base_ + address, size)) {
      uint8_t* host = locate(address, size);
      std::memcpy(space_.writes ? host : transaction_.response + first,
                  space_.writes ? transaction_.data + first : host, size);
      return;
    }
    for (unsigned at = 0; at < size; at += 4) {
      if ((mask >> (first + at) / 4 % 16 & 1) != 0) move<uint32_t>(address + at, first + at);
    }
    if (out_of_bounds_) worker_.count_out_of_bounds();
  }

  const Transaction& transaction_;
  const gen::Message& message_;
  Worker& worker_;
  Window& window_;
  Space space_;
  uint64_t base_;
  bool out_of_bounds_ = false;
};

}  // namespace

void apply_atomic(const Transaction& transaction, unsigned lane, uint8_t* target) {
  if (is_wide_atomic(transaction.message)) return apply_atomic_of<uint64_t>(transaction, lane, target);
  apply_atomic_of<uint32_t>(transaction, lane, target);
}

void access_buffer(const Transaction& transaction) { BufferAccess(transaction).run(); }

}  // namespace cruller::sim::eu
