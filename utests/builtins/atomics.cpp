// The atomic functions of OpenCL C 1.2 and of C11.
#include <fmt/core.h>

#include <algorithm>

#include "utests/builtins/expressions.hpp"

namespace cruller::builtins {
namespace {

using Update = std::function<Number(Number old, Number x)>;

// In the order of the cells of atomics.cl.
std::vector<Update> atomic_updates(const Type& type) {
  return {on_bits(type, std::plus()),
          on_bits(type, std::minus()),
          on_bits(type, std::bit_and()),
          on_bits(type, std::bit_or()),
          on_bits(type, std::bit_xor()),
          [](Number old, Number x) { return std::min(old, x); },
          [](Number old, Number x) { return std::max(old, x); },
          [](Number, Number x) { return x; },
          on_bits(type, [](uint64_t old, uint64_t) { return old + 1; }),
          on_bits(type, [](uint64_t old, uint64_t) { return old - 1; }),
          on_bits(type, [](uint64_t old, uint64_t x) { return old + (x & 0xffff); })};
}

// In whichever order the work-items went, each value that a cell has held was found by one of them or is
// still there.
void check_atomics(const Type& type, const Kernel& kernel) {
  const std::vector<Update> updates = atomic_updates(type);
  Random random = seeded_random();
  const Numbers operands = random_values(type, 50, random);
  const Numbers initial = random_values(type, updates.size(), random);
  const NumberBuffer cells(type, initial);
  const NumberBuffer olds(type, operands.size() * updates.size());
  kernel.run(operands.size(), operands.size(), {NumberBuffer(type, operands), cells, olds});
  const Numbers last = cells.numbers();
  const Numbers all_found = olds.numbers();
  for (size_t cell = 0; cell < updates.size(); ++cell) {
    Numbers held{initial[cell]};
    Numbers found{last[cell]};
    for (size_t item = 0; item < operands.size(); ++item) {
      found.push_back(all_found[item * updates.size() + cell]);
      held.push_back(updates[cell](found.back(), operands[item]));
    }
    EXPECT_TRUE(std::ranges::is_permutation(held, found)) << "cell " << cell;
  }
}

void atomics(const Type& type) {
  if (type.bits == 64) require("cl_khr_int64_extended_atomics");
  for (const char* options : {type.bits == 32 ? "-DPREFIX=atomic" : "-DPREFIX=atom", "-DC11"}) {
    for (const char* name : {"in_global", "in_local"}) {
      SCOPED_TRACE(fmt::format("{} {}", name, options));
      check_atomics(type, typed_kernel("atomics", name, type, options));
    }
  }
}

const bool kAdded =
    add_typed_tests("atomics", [](const Type& t) { return !t.is_float && t.bits >= 32; }, atomics);

}  // namespace

UTEST(builtin_atomic_flag_and_float) {
  const NumberBuffer cells(kInt, Numbers(5, 0));
  typed_kernel("atomics", "flag_and_float", kInt, "-DC11").run(10 * 20, 20, {cells});
  EXPECT_EQ(cells.numbers(), (Numbers{0, 45, static_cast<Number>(kFloat.to_bits(100)), 5, 6}));
}

}  // namespace cruller::builtins
