// Runs OpenCL C expressions over tables of arguments, and compares each result with a reference.
#pragma once

#include <optional>

#include "utests/builtins/numbers.hpp"

namespace cruller::builtins {

// The values of one argument. Expressions call the arguments x, y and z.
struct Column {
  const Type* type;
  Numbers values;
};
using Table = std::vector<Column>;

// Every combination of special values, then `random_rows` more rows.
Table argument_table(const std::vector<const Type*>& types, size_t random_rows);

struct Row {
  Number x = 0;
  Number y = 0;
  Number z = 0;
  bool in_vector = false;
};

// No value means that the result is not defined.
using Expected = std::optional<Number>;

struct Expression {
  // `$` stands for the vector's width. It may write to `t`, which is like x, and to the int or ints `n`.
  std::string text;
  const Type* type;
  std::function<Expected(const Row&)> exact;
  double ulps = 0;  // Zero asks for correct rounding.
  bool zero_has_sign = true;
};

// One program does all expressions, on scalars and on vectors of `width`. The greatest error of each
// expression that is allowed one is recorded as a property of the test.
void check(const std::vector<Expression>& expressions, const Table& arguments, int width,
           const std::string& options = "");

// A width for the tests of this type, so that the types between them cover all widths.
int width_for(const Type& type);

// A kernel of kernels/builtins/FILE.cl, as OpenCL C 3.0 with T defined as the type.
Kernel typed_kernel(const std::string& file, const std::string& name, const Type& type,
                    const std::string& options = "");

// Fails, showing the first few differences, unless each of `actual` is as expected.
void expect_numbers(const Type& type, const Numbers& actual, const std::function<Expected(size_t)>& expected);

}  // namespace cruller::builtins
