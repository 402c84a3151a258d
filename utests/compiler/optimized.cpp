// Shapes that the optimiser rewrites give what their source says.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "utests/harness/utest.hpp"

namespace cruller::harness {
namespace {

constexpr size_t kItems = 40;
constexpr const char* kFile = "compiler/optimized.cl";

// A load or a store near a work-item's own place, through one of two pointers to one buffer; or a load from a
// table that all share.
struct Access {
  enum Kind : uint8_t { Load, Store, Table } kind;
  char pointer;
  int rows;
  int offset;
  int guard_bit;  // Of the sum so far, if it is below 32.
};

constexpr int kRow = 5;
constexpr int kSpan = 8;
constexpr int kOwnElements = 2 * kRow + kSpan;

std::string source_of(const std::vector<Access>& accesses, const std::string& type) {
  std::string text = fmt::format(
      "kernel void k(global {0}* a, global {0}* b, global const {0}* table, global uint* out, int row) {{\n"
      "int i = get_global_id(0) * {1} + row;\nuint sum = i;\n",
      type, kOwnElements);
  for (const Access& access : accesses) {
    const std::string place =
        access.kind == Access::Table
            ? fmt::format("table[{}]", access.offset)
            : fmt::format("{}[i + {} * row + {}]", access.pointer, access.rows, access.offset);
    if (access.guard_bit < 32) text += fmt::format("if (sum >> {} & 1) ", access.guard_bit % 8);
    text += access.kind == Access::Store ? place + " = ++sum;\n" : "sum = sum * 31 + " + place + ";\n";
  }
  return text + "out[get_global_id(0)] = sum;\n}\n";
}

template <class T>
void check_accesses(const std::string& type, uint64_t seed) {
  Random random(seed);
  std::vector<Access> accesses(40);
  Access::Kind kind = Access::Table;
  for (Access& access : accesses) {
    if (random.below(4) == 0) kind = static_cast<Access::Kind>(random.below(3));
    access = {kind, random.below(8) == 0 ? 'b' : 'a',
              random.below(3) != 0 ? 0 : 1 - 2 * static_cast<int>(random.below(2)),
              static_cast<int>(random.below(kSpan)), static_cast<int>(random.below(256))};
  }
  auto data = random.values<T>(kItems * kOwnElements);
  const auto table = random.values<T>(kSpan);
  const Buffer buffer(data);
  const Buffer<cl_uint> sums(kItems);
  const std::string source = source_of(accesses, type);
  Kernel(program_from_source(source), "k").run(kItems, {}, {buffer, buffer, Buffer(table), sums, kRow});

  std::vector<cl_uint> expected;
  for (size_t i = kRow; i < data.size(); i += kOwnElements) {
    cl_uint& sum = expected.emplace_back(i);
    for (const Access& access : accesses) {
      if (access.guard_bit < 32 && (sum >> access.guard_bit % 8 & 1) == 0) continue;
      T& element = data[i + access.rows * kRow + access.offset];
      if (access.kind == Access::Store) {
        element = ++sum;
      } else {
        sum = sum * 31 + (access.kind == Access::Table ? table[access.offset] : element);
      }
    }
  }
  EXPECT_EQ(sums.read(), expected) << source;
  EXPECT_EQ(buffer.read(), data) << source;
}

template <class T>
void check_row_sums(const std::string& type) {
  const auto data = Random().values<T>(2 * kItems - 2);
  for (const int count : {0, 1, 3, 4, 11}) {
    const Buffer<cl_uint> sums(kItems);
    Kernel(kFile, "row_sums_" + type).run(kItems, {}, {Buffer(data), Buffer(data), sums, count});
    std::vector<cl_uint> expected(kItems);
    for (size_t row = 0; row < kItems; ++row) {
      for (size_t i = row; i < 2 * row; ++i) expected[row] = expected[row] * 3 + data[i];
      for (int i = count; i-- > 0;) expected[row] = expected[row] * 5 + data[i];
    }
    EXPECT_EQ(sums.read(), expected) << count;
  }
}

}  // namespace

UTEST(compiler_neighbouring_accesses_keep_their_order) {
  for (uint64_t seed = 1; seed <= 16; seed += 4) {
    check_accesses<cl_uchar>("uchar", seed);
    check_accesses<cl_ushort>("ushort", seed + 1);
    check_accesses<cl_uint>("uint", seed + 2);
    check_accesses<cl_ulong>("ulong", seed + 3);
  }
}

UTEST(compiler_unrolled_loops_do_every_round) {
  check_row_sums<cl_uchar>("uchar");
  check_row_sums<cl_uint>("uint");
}

UTEST(compiler_global_id_compares_in_full) {
  const Kernel kernel(kFile, "ids_below");
  const bool is_wide = device().get<cl_uint>(CL_DEVICE_ADDRESS_BITS) == 64;
  for (const size_t offset : {size_t{0}, size_t{70000}, static_cast<size_t>(is_wide ? 0xFFFFFFF0 : 5)}) {
    for (const cl_ulong limit : {cl_ulong{0}, cl_ulong{offset}, cl_ulong{offset + 21}, cl_ulong{1} << 40}) {
      const Buffer<cl_uint> output(kItems);
      kernel.set({output, limit});
      kernel.enqueue(kItems, 8, offset);
      std::vector<cl_uint> expected;
      for (cl_ulong id = offset; id < offset + kItems; ++id)
        expected.push_back((id < limit ? 1 : 0) + (id > limit ? 2 : 0) + (id + 1 < limit ? 4 : 0));
      EXPECT_EQ(output.read(), expected) << offset << " " << limit;
    }
  }
}

UTEST(compiler_small_switch) {
  std::vector<cl_int> data(kItems);
  std::iota(data.begin(), data.end(), 0);
  const Buffer buffer(data);
  Kernel(kFile, "small_switch").run(kItems, {}, {buffer});
  for (cl_int& x : data) {
    const cl_int by_case[] = {3 * (x + 10), 3 * x, x, x, -x, 3 * x, -x, -x};
    x = by_case[x % 8];
  }
  EXPECT_EQ(buffer.read(), data);
}

UTEST(compiler_float_limits_keep_their_nans) {
  std::vector<float> data = {1, 2, 3, -0.0F, NAN, INFINITY, -INFINITY, 2.5F};
  data.resize(5 * data.size());
  const Buffer buffer(data);
  Kernel(kFile, "float_limits").run(8, {}, {buffer});
  for (size_t i = 0; i < 8; ++i) {
    const float x = data[i];
    std::ranges::copy(
        std::array{x > 2 ? x : 2, x <= 2 ? x : 2, x < 2 ? 2 : x, std::isfinite(x) ? (1 - x) / 4 : 0},
        data.begin() + 8 + 4 * i);
  }
  EXPECT_THAT(buffer.read(), testing::Pointwise(testing::NanSensitiveFloatEq(), data));
}

}  // namespace cruller::harness
