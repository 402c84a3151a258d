#include <gmock/gmock.h>

#include <set>
#include <stdexcept>

#include "gen/commands.hpp"
#include "gen/dump.hpp"
#include "gen/registers.hpp"
#include "gen/states.hpp"

namespace cruller::gen {
namespace {

using testing::ElementsAre;
constexpr Generation kGen9 = Generation::Gen9;

TEST(Device, IsFoundByNameAndId) {
  const Device* skl = find_device("skl");
  ASSERT_NE(skl, nullptr);
  EXPECT_EQ(skl->eus(), 24U);
  EXPECT_EQ(find_device("0x1912"), skl);
  for (const ShortName& name : short_names()) EXPECT_NE(find_device(name.name), nullptr);
  for (const char* bad : {"", "0x", "0x1912x", "0x11912", "0x9a49", "SKL"})
    EXPECT_EQ(find_device(bad), nullptr) << bad;
}

TEST(Device, EveryPartIsWhole) {
  for (const Device& device : devices()) {
    SCOPED_TRACE(device.pci_id);
    EXPECT_EQ(find_device(device.pci_id), &device) << "the id stands twice";
    EXPECT_GE(device.scratch_slots(), device.threads());
    EXPECT_GE(device.threads_per_subslice(), 28U);
    const Device* target = find_device(device.code_target);
    ASSERT_NE(target, nullptr);
    EXPECT_EQ(target->code_target, device.code_target);
    EXPECT_EQ(target->generation, device.generation);
  }
}

TEST(Device, OtherPartsAreNamed) {
  EXPECT_EQ(describe_unsupported(0x0126).family, "Sandy Bridge (Gen6)");
  EXPECT_EQ(describe_unsupported(0x9a49).family, "Tiger Lake (Gen12)");
  EXPECT_THAT(std::string(describe_unsupported(0x9a49).advice), testing::HasSubstr("intel-opencl-icd"));
  EXPECT_EQ(describe_unsupported(0xffff).family, "an unknown Intel GPU");
}

// The expected dwords were captured from Intel's compute-runtime.
TEST(Layout, PacksAsIntelsDriverDoes) {
  EXPECT_THAT(pack(kGen9, PipelineSelect{.media_sampler_clock_gate = true, .mask = 0x13}),
              ElementsAre(0x69041312));
  EXPECT_THAT(pack(kGen9, PipeControl{.data_cache_flush = true,
                                      .notify = true,
                                      .post_sync = PostSync::WriteImmediate,
                                      .cs_stall = true,
                                      .address = 0x7f12'3456'7000,
                                      .value = 3}),
              ElementsAre(0x7a000004, 0x00104120, 0x34567000, 0x7f12, 3, 0));
  EXPECT_THAT(pack(kGen9, kL3WithSlm), ElementsAre(0x60000321 & ~0x300));
  EXPECT_EQ(pack(kGen9, BatchBufferStart{})[0], 0x18800101U);
  EXPECT_EQ(pack(kGen9, StateBaseAddress{})[0], 0x61010011U);
  EXPECT_EQ(pack(kGen9, VfeState{})[0], 0x70000007U);
  EXPECT_EQ(pack(kGen9, Walker{})[0], 0x7105000dU);
}

TEST(Layout, RefusesValuesThatDoNotFit) {
  EXPECT_THROW(pack(kGen9, Walker{.threads_minus_1 = 64}), std::out_of_range);
  EXPECT_THROW(pack(kGen9, Walker{.indirect_offset = 32}), std::out_of_range);
}

template <class Layout>
void expect_disjoint_fields(Generation generation, Layout layout) {
  std::array<uint32_t, Layout::kDwords + 1> used{};
  for (const FieldValue& field : field_values(generation, layout)) {
    for (const unsigned half : {0, 1}) {
      const auto bits = static_cast<uint32_t>(field.place.mask() >> 32 * half);
      EXPECT_EQ(used.at(field.place.dword + half) & bits, 0U) << Layout::kName << ' ' << field.name;
      used.at(field.place.dword + half) |= bits;
    }
  }
  for (size_t i = dwords_of<Layout>(generation); i < used.size(); ++i)
    EXPECT_EQ(used[i], 0U) << Layout::kName;
  // Each member is wide enough for its field.
  const auto packed = pack(generation, unpack<Layout>(generation, used));
  for (size_t i = 1; i < packed.size(); ++i)
    EXPECT_EQ(packed[i] & 0xffff, used[i] & 0xffff) << Layout::kName << ' ' << i;
}

TEST(Layout, FieldsAreDisjointAndRoundTrip) {
  using enum Generation;
  for (const Generation generation : {Gen7, Gen75, Gen8, Gen9, Gen11}) {
    SCOPED_TRACE(static_cast<int>(generation));
    unsigned commands = 0;
    for (uint32_t high = 0; high < 0x8000; high += high < 0x2000 ? 0x80 : 1) {
      visit_command(high << 16, [&]<class Command>(Command command) {
        if (dwords_of<Command>(generation) == 0) return;
        ++commands;
        expect_disjoint_fields(generation, command);
        EXPECT_EQ(command_dwords(pack(generation, command)[0]), dwords_of<Command>(generation))
            << command.kName;
      });
    }
    EXPECT_GE(commands, 18U);
    expect_disjoint_fields(generation, InterfaceDescriptor{});
    expect_disjoint_fields(generation, SurfaceState{});
    expect_disjoint_fields(generation, SamplerState{});
  }
}

// The expected dwords are those of Mesa's crocus, Beignet and compute-runtime.
TEST(Layout, PacksOtherGenerationsAsTheirDriversDo) {
  using enum Generation;
  EXPECT_THAT(
      pack(Gen7, VfeState{.reset_gateway_timer = true, .max_threads_minus_1 = 127, .bypass_gateway = true}),
      ElementsAre(0x70000006, 0, 0x007f00c4, 0, 0, 0, 0, 0, 0));
  EXPECT_EQ(pack(Gen7, Walker{})[0], 0x71050009U);
  EXPECT_EQ(pack(Gen75, PipeControl{})[0], 0x7a000003U);
  EXPECT_EQ(pack(Gen75, StateBaseAddress{})[0], 0x61010008U);
  EXPECT_EQ(pack(Gen8, PipelineSelect{})[0], 0x69040002U);
  EXPECT_EQ(dword_of(Gen7, &SurfaceState::address), 1U);
  EXPECT_EQ(dword_of(Gen8, &SurfaceState::address), 8U);
  EXPECT_EQ(l3_partition(*find_device("icl"), true).at(0).value, 0x80000640U);
  EXPECT_EQ(l3_partition(*find_device("byt"), false).at(1).value, 0x02040040U);
  EXPECT_THROW(pack(Gen7, PipeControl{.address = uint64_t{1} << 32}), std::out_of_range);
}

TEST(States, OlderPartsEncodeSizesOtherwise) {
  EXPECT_EQ(encode_slm_size(*find_device("bdw"), 1), 1U);
  EXPECT_EQ(encode_slm_size(*find_device("hsw"), 12 << 10), 4U);
  EXPECT_EQ(encode_slm_size(*find_device("ivb"), 64 << 10), 16U);
  EXPECT_EQ(encode_scratch_size(*find_device("hsw"), 2048), 0U);
  EXPECT_EQ(encode_scratch_size(*find_device("ivb"), 3000), 2U);
  EXPECT_EQ(decode_scratch_size(*find_device("ivb"), 11), 12U << 10);
}

TEST(States, SizesRoundUpToPowersOfTwo) {
  const Device& skl = *find_device("skl");
  EXPECT_EQ(encode_slm_size(skl, 0), 0U);
  EXPECT_EQ(encode_slm_size(skl, 1), 1U);
  EXPECT_EQ(encode_slm_size(skl, 1025), 2U);
  EXPECT_EQ(encode_slm_size(skl, 64 << 10), 7U);
  EXPECT_EQ(decode_slm_size(skl, 7), 64U << 10);
  EXPECT_EQ(encode_scratch_size(skl, 1024), 0U);
  EXPECT_EQ(decode_scratch_size(skl, encode_scratch_size(skl, 5000)), 8192U);
}

TEST(States, BuffersReachFourGibibytes) {
  for (const uint64_t bytes : {4ULL, 128ULL, 132ULL, 0x12345678ULL, 1ULL << 32}) {
    SurfaceState state;
    state.set_buffer_elements(bytes);
    EXPECT_EQ(unpack<SurfaceState>(kGen9, pack(kGen9, state)).buffer_elements(), bytes);
  }
}

TEST(Tiling, FollowsTheManual) {
  EXPECT_EQ(surface_offset(Tiling::Y, 256, 15, 1), 31U);
  EXPECT_EQ(surface_offset(Tiling::Y, 256, 16, 0), 512U);
  EXPECT_EQ(surface_offset(Tiling::Y, 256, 128, 32), 3 * 4096U);
  EXPECT_EQ(surface_offset(Tiling::X, 1024, 511, 1), 1023U);
  EXPECT_EQ(surface_offset(Tiling::X, 1024, 512, 8), 3 * 4096U);
}

TEST(Dump, NamesCommandsAndFields) {
  const std::vector<uint32_t> batch = {0x7a000004, 0x00100020, 0, 0, 0, 0, 0x17800000, 0, 0x05000000, 0};
  EXPECT_EQ(dump_batch(kGen9, batch, 0x1000),
            "0x000000001000  PIPE_CONTROL data_cache_flush cs_stall\n"
            "0x000000001018  MI_ATOMIC\n"
            "0x000000001020  MI_BATCH_BUFFER_END\n");
}

}  // namespace
}  // namespace cruller::gen
