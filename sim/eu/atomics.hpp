// What the data port's atomic operations do.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>

#include "gen/isa/message.hpp"
#include "sim/eu/thread.hpp"

namespace cruller::sim::eu {

CRULLER_INLINE bool is_wide_atomic(const gen::Message& message) {
  return message.wide || message.atomic == gen::AtomicOperation::CompareWrite8Bytes;
}

template <class T>
CRULLER_INLINE T atomic_result(gen::AtomicOperation operation, T old, T a, T b) {
  using enum gen::AtomicOperation;
  using Signed = std::make_signed_t<T>;
  const auto real = [](T bits) { return std::bit_cast<float>(uint32_t(bits)); };
  switch (operation) {
    case And: return old & a;
    case Or: return old | a;
    case Xor: return old ^ a;
    case Move: return a;
    case Increment: return old + 1;
    case Decrement:
    case PreDecrement: return old - 1;
    case Add: return old + a;
    case Subtract: return old - a;
    case ReverseSubtract: return a - old;
    case SignedMax: return std::max(Signed(old), Signed(a));
    case SignedMin: return std::min(Signed(old), Signed(a));
    case UnsignedMax: return std::max(old, a);
    case UnsignedMin: return std::min(old, a);
    case FloatMax: return std::bit_cast<uint32_t>(std::fmax(real(old), real(a)));
    case FloatMin: return std::bit_cast<uint32_t>(std::fmin(real(old), real(a)));
    case FloatCompareWrite: return real(old) == real(a) ? b : old;
    default: return old == a ? b : old;
  }
}

// One lane's operation, which returns the response. The second operand lies a channel after the first.
template <class T>
CRULLER_INLINE T run_atomic(const gen::Message& message, uint8_t* target, const uint8_t* operand) {
  const T a = load<T>(operand);
  const T b = load<T>(operand + message.simd * sizeof(T));
  const std::atomic_ref<T> shared(*reinterpret_cast<T*>(target));
  T old = shared.load(std::memory_order_relaxed);
  if (message.surface == gen::kSurfaceSlm) {
    // A group's threads share one core.
    store(target, atomic_result(message.atomic, old, a, b));
  } else {
    while (!shared.compare_exchange_weak(old, atomic_result(message.atomic, old, a, b))) {
    }
  }
  return old - (message.atomic == gen::AtomicOperation::PreDecrement ? 1 : 0);
}

}  // namespace cruller::sim::eu
