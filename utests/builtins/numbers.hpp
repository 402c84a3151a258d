// OpenCL C's scalar types as data, so that one test serves them all.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "utests/harness/utest.hpp"

namespace cruller::builtins {

using namespace harness;

// Holds every value of every type exactly.
using Number = long double;
using Numbers = std::vector<Number>;

enum class Rounding { Nearest, Zero, Up, Down };

struct Type {
  const char* name;
  int bits;
  int digits;
  bool is_float;
  bool is_signed;

  [[nodiscard]] size_t bytes() const { return bits / 8; }
  [[nodiscard]] int max_exponent() const { return (1 << (bits - digits - 1)) - 1; }
  [[nodiscard]] Number highest() const;  // The highest finite one.
  [[nodiscard]] Number lowest() const;
  // The distance between the floats around x.
  [[nodiscard]] Number ulp(Number x) const;
  // The value that x converts to. An integer saturates.
  [[nodiscard]] Number round(Number x, Rounding rounding = Rounding::Nearest) const;
  [[nodiscard]] uint64_t to_bits(Number x) const;
  [[nodiscard]] Number from_bits(uint64_t pattern) const;
  [[nodiscard]] const Type& integer(bool with_sign) const;  // Of the same size.
  [[nodiscard]] std::string vector(int width) const;
  // Skips the test if the device lacks the type.
  void require() const;
  [[nodiscard]] bool is_available() const;
  // Whether the device may take x for zero.
  [[nodiscard]] bool may_flush(Number x) const;

  [[nodiscard]] std::vector<uint8_t> pack(const Numbers& values) const;
  [[nodiscard]] Numbers unpack(const std::vector<uint8_t>& data) const;
};

inline constexpr std::array<Type, 11> kTypes{{
    {"char", 8, 7, false, true},
    {"uchar", 8, 8, false, false},
    {"short", 16, 15, false, true},
    {"ushort", 16, 16, false, false},
    {"int", 32, 31, false, true},
    {"uint", 32, 32, false, false},
    {"long", 64, 63, false, true},
    {"ulong", 64, 64, false, false},
    {"half", 16, 11, true, true},
    {"float", 32, 24, true, true},
    {"double", 64, 53, true, true},
}};
inline constexpr const Type& kInt = kTypes[4];
inline constexpr const Type& kUint = kTypes[5];
inline constexpr const Type& kHalf = kTypes[8];
inline constexpr const Type& kFloat = kTypes[9];
inline constexpr const Type& kDouble = kTypes[10];

// Makes an operation on bit patterns one on integers of `type`, so that it wraps.
auto on_bits(const Type& type, auto operation) {
  return [&type, operation](Number a, Number b) {
    return type.from_bits(operation(type.to_bits(a), type.to_bits(b)));
  };
}

// A buffer of any type.
class NumberBuffer : public Buffer<uint8_t> {
 public:
  NumberBuffer(const Type& type, const Numbers& values) : Buffer(type.pack(values)), type_(&type) {}
  // Filled with a pattern, which is untouched() as a number.
  NumberBuffer(const Type& type, size_t count) : Buffer(count * type.bytes()), type_(&type) {}

  [[nodiscard]] Numbers numbers() const { return type_->unpack(read()); }
  [[nodiscard]] Number untouched() const { return type_->from_bits(0xCDCDCDCDCDCDCDCD); }

 private:
  const Type* type_;
};

// Registers builtin_FAMILY_TYPE for each type that `applies`.
bool add_typed_tests(const std::string& family, bool (*applies)(const Type&),
                     const std::function<void(const Type&)>& body,
                     std::source_location where = std::source_location::current());
inline bool any_type(const Type&) { return true; }
inline bool float_type(const Type& type) { return type.is_float; }
inline bool float_or_double(const Type& type) { return type.is_float && type.bits > 16; }
inline bool integer_type(const Type& type) { return !type.is_float; }

// Seeded by --gtest_random_seed, so that repeated runs can cover more.
Random seeded_random();

// Where functions change their behaviour: zeros, limits, halves, infinities and the like.
Numbers special_values(const Type& type);
// Numbers from all over the type, and more densely from where functions are hard.
Numbers random_values(const Type& type, size_t count, Random& random);

// How far `actual` is from `exact`, in ULPs: infinite for a wrong integer, NaN or sign of zero.
double error_in_ulps(const Type& type, Number actual, Number exact);

}  // namespace cruller::builtins
