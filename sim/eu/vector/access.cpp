// Reads and writes with an address for each lane, when all of them fall where the message's last ones did.
#include "sim/eu/atomics.hpp"
#include "sim/eu/program.hpp"
#include "sim/eu/send.hpp"
#include "sim/eu/vector/lanes.hpp"

namespace cruller::sim::eu::vector::CRULLER_VECTOR_UNIT {
namespace {

// Each lane moves kCount elements of T. Elements smaller than a dword travel in one, and need no alignment.
template <class Address, unsigned N, class T, unsigned kCount, bool kAligned>
struct Access {
  using Offsets = Vec<Address, N>;
  using Carrier = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  using Channel = Vec<Carrier, N>;
  static constexpr unsigned kBytes = sizeof(T) * kCount;
  static constexpr unsigned kPitch = kCount == 3 ? 4 : kCount;
  using Rows = Vec<T, N * kPitch>;  // as in memory, lane after lane

  // Leaves the offsets of disabled lanes 0.
  CRULLER_INLINE static bool locate(Thread& thread, const Op* op, uint32_t enabled, Offsets& offsets) {
    const Window& window = thread.windows[op->immediate];
    offsets = load<Offsets>(bytes(thread, op->src[0])) - Address(window.low);
    if (enabled != low_lanes(N)) offsets = blend(enabled, offsets, Offsets{});
    constexpr Address kMisalignment = kAligned ? sizeof(T) - 1 : 0;
    return window.size >= kBytes &&
           to_mask((offsets > Address(window.size - kBytes)) | ((offsets & kMisalignment) != 0)) == 0;
  }

  CRULLER_INLINE static bool evenly_spaced(Offsets offsets, unsigned distance) {
    return to_mask(offsets - generate<Offsets>([=](unsigned lane) { return lane * distance; }) !=
                   offsets[0]) == 0;
  }
  CRULLER_INLINE static bool contiguous(Offsets offsets) {
    return kCount != 3 && evenly_spaced(offsets, kBytes);
  }

  CRULLER_INLINE static Rows gather(const uint8_t* host, Offsets offsets) {
    if (contiguous(offsets)) return load<Rows>(host + offsets[0]);
    if (evenly_spaced(offsets, 0)) {
      return generate<Rows>(
          [&](unsigned i) __attribute__((always_inline)) { return element(host + offsets[0], i % kPitch); });
    }
    return generate<Rows>([&](unsigned i) __attribute__((always_inline)) {
      return element(host + offsets[i / kPitch], i % kPitch);
    });
  }

  CRULLER_INLINE static T element(const uint8_t* row, unsigned index) {
    return index < kCount ? load<T>(row + index * sizeof(T)) : T{};
  }

  // Stores the channels that src[2] asks for, one after another.
  template <class Fetch>
  CRULLER_INLINE static const Op* respond(Thread& thread, const Op* op, uint32_t enabled, Fetch fetch) {
    constexpr Carrier kJunk = sizeof(T) < 4 ? Carrier(uint64_t{kJunkBits} << 8 * (sizeof(T) % 4)) : 0;
    uint8_t* to = bytes(thread, op->dst);
#pragma GCC unroll 4
    for (unsigned channel = 0; channel < kCount; ++channel) {
      if (channel + 1 != kCount && (op->src[2] >> channel & 1) == 0) continue;
      store_lanes(to, enabled, convert<Carrier>(fetch(channel)) | kJunk);
      to += sizeof(Channel);
    }
    ++thread.messages;
    return next(thread, op);
  }

  static const Op* read(Thread& thread, const Op* op) {
    const uint32_t enabled = enabled_lanes(thread, op);
    Offsets offsets;
    if (!locate(thread, op, enabled, offsets)) return run_send(thread, op);
    const uint8_t* host = thread.windows[op->immediate].host;
    if (kCount > 1 && evenly_spaced(offsets, sizeof(T))) {
      return respond(thread, op, enabled, [&](unsigned channel) __attribute__((always_inline)) {
        return load<Vec<T, N>>(host + offsets[0] + channel * sizeof(T));
      });
    }
    const Rows rows = gather(host, offsets);
    return respond(thread, op, enabled, [&](unsigned channel) __attribute__((always_inline)) {
      return generate<Vec<T, N>>(
          [&](unsigned lane) __attribute__((always_inline)) { return rows[lane * kPitch + channel]; });
    });
  }

  static const Op* atomic(Thread& thread, const Op* op) {
    const uint32_t enabled = enabled_lanes(thread, op);
    Offsets offsets;
    if (!locate(thread, op, enabled, offsets)) return run_send(thread, op);
    uint8_t* host = thread.windows[op->immediate].host;
    const gen::Message& message = *op->step->message;
    const auto lane_offsets = __builtin_bit_cast(std::array<Address, N>, offsets);
    const uint8_t* operands = bytes(thread, op->src[1]);
    T old[N]{};
    for_each_lane(enabled, [&](unsigned lane) {
      old[lane] = run_atomic<T>(message, host + lane_offsets[lane], operands + lane * sizeof(T));
    });
    if (message.returns) store_lanes(bytes(thread, op->dst), enabled, load<Channel>(old));
    ++thread.messages;
    return next(thread, op);
  }

  static const Op* write(Thread& thread, const Op* op) {
    const uint32_t enabled = enabled_lanes(thread, op);
    Offsets offsets;
    if (!locate(thread, op, enabled, offsets)) return run_send(thread, op);
    uint8_t* host = thread.windows[op->immediate].host;
    const uint8_t* data = bytes(thread, op->src[1]);
    Vec<T, N> channels[kPitch]{};
#pragma GCC unroll 4
    for (unsigned channel = 0; channel < kCount; ++channel)
      channels[channel] = convert<T>(load<Channel>(data + channel * sizeof(Channel)));
    const auto rows = generate<Rows>(
        [&](unsigned i) __attribute__((always_inline)) { return channels[i % kPitch][i / kPitch]; });
    if (enabled == low_lanes(N) && contiguous(offsets)) {
      store(host + offsets[0], rows);
    } else {
      const auto lane_offsets = __builtin_bit_cast(std::array<Address, N>, offsets);
      const auto elements = __builtin_bit_cast(std::array<T, N * kPitch>, rows);
      for_each_lane(enabled, [&](unsigned lane) {
        std::memcpy(host + lane_offsets[lane], &elements[lane * kPitch], kBytes);
      });
    }
    ++thread.messages;
    return next(thread, op);
  }
};

template <class Address, unsigned N, class T, unsigned kCount, bool kAligned = true>
Handler direction(bool writes) {
  using Chosen = Access<Address, N, T, kCount, kAligned>;
  return writes ? Chosen::write : Chosen::read;
}

template <class Address, unsigned N>
Handler dwords(unsigned count, bool writes) {
  switch (count) {
    case 1: return direction<Address, N, uint32_t, 1>(writes);
    case 2: return direction<Address, N, uint32_t, 2>(writes);
    case 3: return direction<Address, N, uint32_t, 3>(writes);
    case 4: return direction<Address, N, uint32_t, 4>(writes);
    default: return nullptr;
  }
}

template <class Address, unsigned N>
Handler find(const gen::Message& message) {
  using enum gen::MessageKind;
  const gen::MessageKind kind = message.kind;
  const bool writes = writes_memory(kind);
  if (is_untyped(kind)) {
    const unsigned count = 32 - __builtin_clz(message.channels);
    return !writes || message.channels == low_lanes(count) ? dwords<Address, N>(count, writes) : nullptr;
  }
  if (kind == Atomic && !is_wide_atomic(message)) return Access<Address, N, uint32_t, 1, true>::atomic;
  if (kind == ByteRead || kind == ByteWrite) {
    if (message.count == 8) return nullptr;
    return message.count == 1   ? direction<Address, N, uint8_t, 1, false>(writes)
           : message.count == 2 ? direction<Address, N, uint16_t, 1, false>(writes)
                                : direction<Address, N, uint32_t, 1, false>(writes);
  }
  if constexpr (sizeof(Address) == 8) {
    if (kind == DwordRead || kind == DwordWrite) return dwords<Address, N>(message.count, writes);
    if ((kind == QwordRead || kind == QwordWrite) && message.count == 1)
      return direction<Address, N, uint64_t, 1>(writes);
  }
  return nullptr;
}

}  // namespace

Handler find_access(const gen::Message& message) {
  if (message.header) return nullptr;
  if (message.a64) return message.simd == 8 ? find<uint64_t, 8>(message) : find<uint64_t, 16>(message);
  return message.simd == 8 ? find<uint32_t, 8>(message) : find<uint32_t, 16>(message);
}

}  // namespace cruller::sim::eu::vector::CRULLER_VECTOR_UNIT
