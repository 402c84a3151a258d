// The compiler's vector types, and moving them to and from a thread's registers.
#pragma once

#include <immintrin.h>

#include <type_traits>
#include <utility>

#include "sim/eu/vector/operations.hpp"

namespace cruller::sim::eu::vector::CRULLER_VECTOR_UNIT {

template <class T, unsigned N>
struct VectorOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC would drop the attribute.
  typedef T Type __attribute__((vector_size(N * sizeof(T))));
};
template <class T, unsigned N>
using Vec = typename VectorOf<T, N>::Type;

template <class V>
using Element = std::remove_cvref_t<decltype(std::declval<V>()[0])>;
template <class V>
constexpr unsigned kLanes = sizeof(V) / sizeof(Element<V>);

template <unsigned kBytes>
using Unsigned = std::conditional_t<
    kBytes == 1, uint8_t,
    std::conditional_t<kBytes == 2, uint16_t, std::conditional_t<kBytes == 4, uint32_t, uint64_t>>>;
// Unsigned lanes of the same shape.
template <class V>
using BitsOf = Vec<Unsigned<sizeof(Element<V>)>, kLanes<V>>;

template <class To, class V>
CRULLER_INLINE Vec<To, kLanes<V>> convert(V lanes) {
  return __builtin_convertvector(lanes, Vec<To, kLanes<V>>);
}

template <class V>
CRULLER_INLINE V splat(Element<V> value) {
  return V(BitsOf<V>{} | __builtin_bit_cast(Element<BitsOf<V>>, value));
}

// Lane N holds make(N).
template <class V, class Make>
CRULLER_INLINE V generate(Make make) {
  return [&]<unsigned... kLane>(std::integer_sequence<unsigned, kLane...>) __attribute__((always_inline)) {
    return V{Element<V>(make(kLane))...};
  }(std::make_integer_sequence<unsigned, kLanes<V>>());
}

// Bit N of the mask takes lane N from `chosen`.
template <class V>
CRULLER_INLINE V blend(uint32_t mask, V chosen, V other) {
  using T = Unsigned<sizeof(Element<V>) == 1 ? 2 : sizeof(Element<V>)>;
  using Wide = Vec<T, kLanes<V>>;
  const auto set = (splat<Wide>(T(mask)) & generate<Wide>([](unsigned lane) { return 1U << lane; })) != 0;
  return convert<std::make_signed_t<Element<BitsOf<V>>>>(set) ? chosen : other;
}

// One bit for each lane of a comparison's result.
template <class V>
CRULLER_INLINE uint32_t to_mask(V compared) {
  constexpr unsigned kCount = kLanes<V>;
  if constexpr (kCount == 1) {
    return compared[0] & 1;
  } else if constexpr (kCount == 8) {
    return uint8_t(
        _mm_movemask_epi8(_mm_cvtsi64_si128(__builtin_bit_cast(int64_t, convert<int8_t>(compared)))));
  } else {
    return _mm_movemask_epi8(__m128i(convert<int8_t>(compared)));
  }
}

template <class V>
CRULLER_INLINE V source(Thread& thread, const Op* op, unsigned index) {
  const uint8_t* registers = bytes(thread, op->src[index]);
  if constexpr (kLanes<V> > 1) {
    if (op->kind[index] == SourceKind::Packed) [[likely]]
      return load<V>(registers);
  }
  const void* scalar =
      op->kind[index] == SourceKind::Immediate ? static_cast<const void*>(&op->immediate) : registers;
  return splat<V>(load<Element<V>>(scalar));
}

template <class V>
CRULLER_INLINE void store_lanes(uint8_t* to, uint32_t enabled, V value) {
  if (enabled == low_lanes(kLanes<V>)) [[likely]] {
    store(to, value);
  } else {
    store(to, blend(enabled, value, load<V>(to)));
  }
}

template <class V>
CRULLER_INLINE const Op* finish(Thread& thread, const Op* op, V value) {
  store_lanes(bytes(thread, op->dst), enabled_lanes(thread, op), value);
  return next(thread, op);
}

// Applies a function of scalars to each lane, in a loop that the compiler turns into vector instructions.
template <class V, class Function, class... More>
CRULLER_INLINE V map(Function function, V first, More... more) {
  return generate<V>([&](unsigned lane)
                         __attribute__((always_inline)) { return function(first[lane], more[lane]...); });
}

// Calls pick<N>() for the vector width N.
template <class Pick>
CRULLER_INLINE Handler for_width(unsigned width, Pick pick) {
  return width == 1   ? pick.template operator()<1>()
         : width == 8 ? pick.template operator()<8>()
                      : pick.template operator()<16>();
}

}  // namespace cruller::sim::eu::vector::CRULLER_VECTOR_UNIT
