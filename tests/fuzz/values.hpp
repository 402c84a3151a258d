// The types of random kernels, and the meaning of each operator on the host.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

namespace cruller::fuzz {

// Each signed integer is followed by its unsigned form.
enum class Scalar : uint8_t { Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double };
inline constexpr size_t kIntegerScalars = 8;

struct Type {
  Scalar scalar;
  uint8_t width = 1;

  bool operator==(const Type&) const = default;
  [[nodiscard]] bool is_real() const { return scalar >= Scalar::Half; }
  [[nodiscard]] bool is_signed() const { return !is_real() && static_cast<int>(scalar) % 2 == 0; }
  [[nodiscard]] unsigned bits() const {
    return is_real() ? 16U << (static_cast<int>(scalar) - 8) : 8U << static_cast<int>(scalar) / 2;
  }
  [[nodiscard]] size_t bytes() const { return bits() / 8 * (width == 3 ? 4 : width); }
  [[nodiscard]] Type lane() const { return {scalar}; }
  [[nodiscard]] Type as_unsigned() const {
    return {static_cast<Scalar>(static_cast<int>(scalar) + is_signed()), width};
  }
  [[nodiscard]] std::string name() const;
};

inline constexpr Type kInt{Scalar::Int};
inline constexpr Type kUInt{Scalar::UInt};
inline constexpr Type kULong{Scalar::ULong};

// An integer extended to 64 bits by its own sign, or a real as the bits of a double.
using Lane = uint64_t;
using Value = std::array<Lane, 8>;

Lane wrap(Type type, uint64_t integer);
Lane from_real(Type type, long double real);
Lane convert(Lane lane, Type from, Type to);

// Between a value and its bytes in the device's memory.
void store(Type type, const Value& value, char* bytes);
Value load(Type type, const char* bytes);

struct Operator {
  // {0} to {3} are the operands and {u0}, {u1} the first two as unsigned. {S} is the scalar type, {U} its
  // unsigned form, {T} the whole type and {top} the number of the highest bit.
  const char* text;
  uint8_t operands;
  bool on_integers;
  bool on_reals;
  // The caller wraps an integer result to the type.
  Lane (*apply)(Type type, const Lane* x);
};

std::span<const Operator> operators();
std::span<const Operator> comparisons();

}  // namespace cruller::fuzz
