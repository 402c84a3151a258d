// Vector loads, stores, shuffles and copies, and those that store halves.
#include <fmt/core.h>

#include "utests/builtins/expressions.hpp"

namespace cruller::builtins {
namespace {

constexpr size_t kWidths[] = {2, 3, 4, 8, 16};

Kernel vector_kernel(const char* name, const Type& type) {
  return typed_kernel("vectors", name, type,
                      fmt::format("-DU={} -DN={}", type.integer(false).name, width_for(type)));
}

void check_loads_and_stores(const Type& type, const Numbers& values) {
  const NumberBuffer output(type, 50 * std::size(kWidths));
  vector_kernel("load_and_store", type).run(24, 24, {NumberBuffer(type, values), output});
  expect_numbers(type, output.numbers(), [&](size_t i) {
    const size_t width = kWidths[i / 50];
    const size_t element = i % 50 - 1;
    return element < 48 ? values[1 + 48 - width - element / width * width + element % width]
                        : output.untouched();
  });
}

void check_shuffles(const Type& type, const Numbers& values) {
  const Type& mask_type = type.integer(false);
  Random random = seeded_random();
  const Numbers masks = random_values(mask_type, 32 * 32, random);
  const NumberBuffer output(type, masks.size());
  vector_kernel("shuffles", type)
      .run(32, {}, {NumberBuffer(type, values), NumberBuffer(mask_type, masks), output});
  expect_numbers(type, output.numbers(), [&](size_t i) {
    const size_t choices = i % 32 < 16 ? 2 : i % 32 < 28 ? 8 : i % 32 < 30 ? 16 : 32;
    return values[mask_type.to_bits(masks[i]) % choices];
  });
}

void check_copies(const Type& type, const Numbers& values) {
  const size_t width = width_for(type);
  const size_t size = width == 3 ? 4 : width;
  const NumberBuffer dense(type, 51 * size);
  const NumberBuffer sparse(type, 102);
  vector_kernel("copies", type).run({7, 3}, {7, 3}, {NumberBuffer(type, values), dense, sparse});
  expect_numbers(type, dense.numbers(), [&](size_t i) {
    return i < 50 * size ? values[i / size * 3 * size + i % size] : dense.untouched();
  });
  expect_numbers(type, sparse.numbers(),
                 [&](size_t i) { return i % 2 == 0 && i < 100 ? values[i / 2] : sparse.untouched(); });
}

void vectors(const Type& type) {
  Random random = seeded_random();
  const Numbers values = random_values(type, 150 * 16, random);
  check_loads_and_stores(type, values);
  check_shuffles(type, values);
  check_copies(type, values);
}

void store_halves(const Type& type) {
  constexpr size_t kItems = 32;
  constexpr Rounding kRoundings[] = {Rounding::Nearest, Rounding::Nearest, Rounding::Zero, Rounding::Up,
                                     Rounding::Down};
  constexpr size_t kAlignedThrees = 8;  // The form that leaves a gap after each vector.
  Random random = seeded_random();
  Numbers values = special_values(type);
  for (const Number x : random_values(kHalf, 48 * kItems - values.size(), random)) {
    const Number nudge = (static_cast<Number>(random.below(3)) - 1) * type.ulp(x);
    values.push_back(type.round(x + kHalf.ulp(x) / 2 * random.below(2) + nudge));
  }
  const NumberBuffer output(kHalf, 15 * 64 * kItems);
  typed_kernel("half_storage", "store", type).run(kItems, {}, {NumberBuffer(type, values), output});
  expect_numbers(kHalf, output.numbers(), [&](size_t i) -> Expected {
    const size_t form = i / (64 * kItems);
    if (form == kAlignedThrees && i % 4 == 3) return {};
    const size_t element = form != kAlignedThrees ? i % 64 : i % 64 / 4 * 3 + i % 4;
    if (element >= 48) return output.untouched();
    const Number value = values[i / 64 % kItems * 48 + element];
    return type.may_flush(value) ? Expected() : kHalf.round(value, kRoundings[form / 3]);
  });
}

const bool kAdded[] = {
    add_typed_tests("vectors", any_type, vectors),
    add_typed_tests("vstore_half", float_or_double, store_halves),
};

}  // namespace

UTEST(builtin_vload_half) {
  constexpr size_t kItems = 32;
  constexpr size_t kAlignedThrees = 3;
  Random random = seeded_random();
  const Numbers values = random_values(kHalf, 64 * kItems, random);
  const NumberBuffer output(kFloat, 11 * 48 * kItems);
  typed_kernel("half_storage", "load", kFloat).run(kItems, {}, {NumberBuffer(kHalf, values), output});
  expect_numbers(kFloat, output.numbers(), [&](size_t i) {
    const size_t element = i / (48 * kItems) == kAlignedThrees ? i % 48 / 3 * 4 + i % 3 : i % 48;
    return values[i / 48 % kItems * 64 + element];
  });
}

}  // namespace cruller::builtins
