#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "src/gpu/group_size.hpp"
#include "src/gpu/image.hpp"
#include "src/gpu/payload.hpp"
#include "utests/harness/data.hpp"

namespace cruller::gpu {
namespace {

constexpr uint32_t kThreads = 168;

TEST(GroupSize, DividesTheRange) {
  harness::Random random;
  for (int round = 0; round < 500; ++round) {
    const Size3 global{1 + random.below(5000), 1 + random.below(300), 1 + random.below(8)};
    const GroupSize group = choose_group_size({.simd_width = 8U << round % 3}, global, kThreads);
    ASSERT_LE(group[0] * group[1] * group[2], kMaxGroupSize);
    for (size_t axis = 0; axis < 3; ++axis) ASSERT_EQ(global[axis] % group[axis], 0);
  }
}

TEST(GroupSize, FillsLanesAndSpreadsOverTheGpu) {
  const Kernel plain{.simd_width = 16};
  EXPECT_EQ(choose_group_size(plain, {1 << 20, 1, 1}, kThreads), (GroupSize{128, 1, 1}));
  EXPECT_EQ(choose_group_size(plain, {1920, 1080, 1}, kThreads), (GroupSize{128, 1, 1}));
  EXPECT_EQ(choose_group_size(plain, {256, 1, 1}, kThreads), (GroupSize{16, 1, 1}));
  EXPECT_EQ(choose_group_size(plain, {1009, 4096, 1}, kThreads), (GroupSize{1, 128, 1}));
  EXPECT_EQ(choose_group_size({.simd_width = 16, .uses_barrier = true}, {1024, 1, 1}, kThreads),
            (GroupSize{256, 1, 1}));
  const Kernel filter{.signature = {.arguments = {{.kind = ArgumentKind::Image}}}, .simd_width = 16};
  EXPECT_EQ(choose_group_size(filter, {1920, 1080, 1}, kThreads), (GroupSize{16, 8, 1}));
}

TEST(Range, PartsCoverItOnce) {
  harness::Random random;
  for (int round = 0; round < 500; ++round) {
    Range range;
    for (size_t axis = 0; axis < 3; ++axis) {
      range.global[axis] = 1 + random.below(20);
      range.local[axis] = 1 + random.below(6);
    }
    uint64_t items = 0;
    for (const Part& part : split_range(range))
      items += part.items() * part.groups[0] * part.groups[1] * part.groups[2];
    ASSERT_EQ(items, volume(range.global));
  }
}

uint32_t packed(cl_channel_order order, cl_channel_type type, const auto& color) {
  return std::bit_cast<std::array<uint32_t, 4>>(pack_texel(*find_format({order, type}), color.data()))[0];
}

TEST(Texel, RoundsToEvenAndSaturates) {
  EXPECT_EQ(packed(CL_BGRA, CL_UNORM_INT8, std::array{2.F, 0.5F, -1.F, NAN}), 0x00ff8000);
  EXPECT_EQ(packed(CL_RG, CL_SNORM_INT16, std::array{-2.F, 0.5F, 0.F, 0.F}), 0x40008001);
  EXPECT_EQ(packed(CL_RGBA, CL_SIGNED_INT8, std::array{-300, 300, -1, 5}), 0x05ff7f80);
  EXPECT_EQ(packed(CL_RG, CL_UNSIGNED_INT16, std::array{70000U, 1U, 0U, 0U}), 0x0001ffff);
  EXPECT_EQ(packed(CL_sRGBA, CL_UNORM_INT8, std::array{0.5F, 0.F, 1.F, 0.5F}), 0x80ff00bc);
  EXPECT_EQ(packed(CL_RGB, CL_UNORM_SHORT_565, std::array{1.F, 0.F, 0.F, 0.F}), 0xf800);
  EXPECT_EQ(packed(CL_A, CL_HALF_FLOAT, std::array{0.F, 0.F, 0.F, 1.F}), 0x3c00);
}

}  // namespace
}  // namespace cruller::gpu
