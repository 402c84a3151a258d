// Starts from a batch that keeps every rule, and breaks them one at a time.
#include <functional>

#include "gen/isa/encoding.hpp"
#include "gen/isa/message.hpp"
#include "sim/streamer/privileges.hpp"
#include "sim/tests/bench.hpp"

namespace cruller::sim {
namespace {

using namespace gen;
using testing::HasSubstr;

constexpr uint32_t kKernel = 0x1000;
constexpr uint32_t kDescriptor = 0x2000;
constexpr uint32_t kBindingTable = 0x2100;
constexpr uint32_t kSurface = 0x2200;
constexpr uint32_t kPayload = 0x3000;
constexpr uint32_t kResults = 0x4000;
constexpr uint32_t kScratch = 0x10000;
constexpr uint32_t kFirst = 12;
constexpr uint32_t kSecond = 20;
constexpr uint64_t kResultsAddress = Bench::kBase + kResults;

constexpr PipeControl kStall{.stall_at_pixel_scoreboard = true, .cs_stall = true};
constexpr PipeControl kFlush{
    .depth_cache_flush = true, .data_cache_flush = true, .render_target_flush = true, .cs_stall = true};
constexpr PipeControl kInvalidate{.stall_at_pixel_scoreboard = true,
                                  .state_cache_invalidate = true,
                                  .constant_cache_invalidate = true,
                                  .texture_cache_invalidate = true,
                                  .instruction_cache_invalidate = true,
                                  .cs_stall = true};

using Commands = std::vector<uint32_t>;

// Stores the payload's second register at the offsets in its first.
std::vector<uint8_t> store_kernel(const Device& device) {
  Instruction header{.opcode = Opcode::Mov,
                     .exec_size = 8,
                     .no_mask = true,
                     .dst = grf(127, Type::UD),
                     .src = {grf(0, Type::UD)}};
  Instruction end = make_send(device, {.kind = MessageKind::EndOfThread}, 8, 0, 127);
  end.no_mask = true;
  return assemble(
      device,
      std::array{make_send(device, {.kind = MessageKind::UntypedWrite, .simd = 8, .channels = 1}, 8, 0, 1),
                 header, end});
}

struct Batch : Bench {
  using Bench::Bench;

  template <class... Each>
  [[nodiscard]] Commands commands(const Each&... each) const {
    Commands dwords;
    (std::ranges::copy_n(pack(generation, each).begin(), dwords_of<Each>(generation),
                         std::back_inserter(dwords)),
     ...);
    return dwords;
  }
  template <class Register>
  [[nodiscard]] LoadRegisterImmediate load(const Register& value) const {
    return {Register::kOffset, pack(generation, value)[0]};
  }
  [[nodiscard]] Commands partition(bool with_slm) const {
    Commands dwords;
    for (const auto [offset, value] : l3_partition(gpu.device, with_slm))
      std::ranges::copy(commands(LoadRegisterImmediate{offset, value}), std::back_inserter(dwords));
    return dwords;
  }

  void run() {
    std::ranges::copy(store_kernel(gpu.device), &bytes[kKernel]);
    put(kDescriptor, descriptor);
    put(kBindingTable, BindingTableEntry{kSurface});
    put(kSurface, surface);
    at(kPayload + 32) = kFirst;
    at(kPayload + 64 + 32) = kSecond;
    uint32_t offset = start;
    for (const Commands& part : {before_select, commands(select), barrier_mode, l3,
                                 gpu.device.has_preemption_control ? commands(load(preemption)) : Commands{},
                                 commands(bases), after_bases, media_state(), load_curbe, commands(walker),
                                 after_walker, then, commands(BatchBufferEnd{})}) {
      for (const uint32_t dword : part) at(std::exchange(offset, offset + 4)) = dword;
    }
    const ParsedBatch parsed = parse_batch(gpu.device, {&at(start), (offset - start) / 4});
    ASSERT_FALSE(parsed.malformed);
    run_batch(gpu, context, memory, kBase + start, parsed.objection);
  }

  [[nodiscard]] Commands media_state() const {
    return commands(vfe, InterfaceDescriptorLoad{32, kDescriptor});
  }
  // It has kSecond in its payload where the first has kFirst.
  [[nodiscard]] Walker second_walker() const {
    Walker second = walker;
    second.indirect_offset += 64;
    return second;
  }

  ContextState context{generation};
  uint32_t start = 0;
  Commands before_select = commands(ColorCalcStatePointers{}, kFlush, kInvalidate);
  PipelineSelect select;
  Commands barrier_mode = gpu.device.has_barrier_mode ? commands(load(BarrierMode{})) : Commands{};
  Commands l3 = partition(true);
  PreemptionControl preemption{Preemption::ThreadGroup};
  StateBaseAddress bases{.general_modify = true,
                         .general_base = kBase,
                         .stateless_mocs = cached_mocs(generation),
                         .surface_modify = true,
                         .surface_base = kBase,
                         .dynamic_modify = true,
                         .dynamic_base = kBase,
                         .indirect_modify = true,
                         .indirect_base = kBase,
                         .instruction_modify = true,
                         .instruction_mocs = cached_mocs(generation),
                         .instruction_base = kBase,
                         .general_size_modify = true,
                         .general_pages = 256,
                         .dynamic_size_modify = true,
                         .dynamic_pages = 256,
                         .indirect_size_modify = true,
                         .indirect_pages = 256,
                         .instruction_size_modify = true,
                         .instruction_pages = 256};
  Commands after_bases = commands(kInvalidate);
  VfeState vfe{.scratch_offset = kScratch,
               .urb_entries = 1,
               .max_threads_minus_1 = gpu.device.threads() - 1,
               .curbe_registers = 2};
  InterfaceDescriptor descriptor{.kernel_offset = kKernel,
                                 .binding_table = kBindingTable,
                                 .per_thread_registers = 1,
                                 .threads = 1,
                                 .slm_size = 1,
                                 .cross_thread_registers = 1};
  SurfaceState surface{.type = SurfaceType::Buffer,
                       .mocs = cached_mocs(generation),
                       .width_minus_1 = 63,
                       .address = kResultsAddress};
  Walker walker{.indirect_bytes = 64, .indirect_offset = kPayload, .right_mask = 1};
  Commands after_walker = commands(MediaStateFlush{});
  Commands load_curbe = gpu.device.has_indirect_payload ? Commands{} : commands(CurbeLoad{64, kPayload});
  Commands then;
};

struct Breach {
  const char* rule;
  void (*change)(Batch&);
  const char* gpu = "skl";
};

// clang-format off
const Breach kBreaches[] = {
    {"unknown-command", [](Batch& b) { b.then = {0x7b000005, 0, 3, 0, 0, 0, 0}; }},
    {"unknown-command", [](Batch& b) { b.then = {0x78ff0000, 0}; }},
    {"command-length", [](Batch& b) { b.then = {PipeControl::kHeader | 3, 0, 0, 0, 0}; }},
    {"command-field", [](Batch& b) { b.then = b.commands(BatchBufferStart{.per_process = false}); }},
    {"command-field", [](Batch& b) { b.then = b.commands(StoreDataImmediate{.address = kResultsAddress + 4}); }},
    {"unknown-field", [](Batch& b) { (b.then = b.commands(StoreRegisterMemory{}))[0] |= 1 << 22; }},
    {"unmapped-address", [](Batch& b) { b.then = b.commands(BatchBufferStart{.address = 0x1000}); }},
    {"unmapped-address", [](Batch& b) { b.then = b.commands(StoreDataImmediate{.address = b.kBase + b.kBytes}); }},
    {"read-only-object", [](Batch& b) {
       b.memory = AddressSpace({{b.kBase, b.kBytes, b.bytes.data(), false}});
       b.then = b.commands(StoreDataImmediate{.address = kResultsAddress}); }},
    {"heap-bounds", [](Batch& b) { b.bases.dynamic_pages = 2; }},
    {"heap-bounds", [](Batch& b) { b.bases.instruction_modify = false; }},
    {"privileged-register", [](Batch& b) { b.then = b.commands(LoadRegisterImmediate{0x7038}); }},
    {"base-address-flush", [](Batch& b) { b.then = b.commands(kStall, b.bases); }},
    {"l3-repartition-flush", [](Batch& b) { b.then = b.commands(kStall, b.load(kL3WithoutSlm)); }},
    {"vfe-stall", [](Batch& b) { b.then = b.commands(b.vfe); }},
    {"media-state-flush", [](Batch& b) { b.after_walker = {}; }},
    {"media-state-flush", [](Batch& b) { b.after_walker = b.commands(b.walker, MediaStateFlush{}); }},
    {"post-sync-stall", [](Batch& b) {
       b.then = b.commands(PipeControl{.post_sync = PostSync::WriteTimestamp, .cs_stall = true, .address = kResultsAddress}); }},
    {"pipe-control-stall", [](Batch& b) { b.then = b.commands(PipeControl{.tlb_invalidate = true}); }},
    {"media-state", [](Batch& b) { b.then = b.commands(CurbeLoad{128, kPayload}); }},
    {"media-state", [](Batch& b) { b.then = b.commands(InterfaceDescriptorLoad{32, kDescriptor + 32}); }},
    {"walker-state", [](Batch& b) { b.select.pipeline = Pipeline::Media; }},
    {"walker-state", [](Batch& b) { b.select.mask = 0; }},
    {"walker-state", [](Batch& b) { b.then = b.commands(kStall, b.vfe, b.walker); }},
    {"vfe-state", [](Batch& b) { b.vfe.max_threads_minus_1 = 168; }},
    {"group-size", [](Batch& b) { b.descriptor.threads = 2; }},
    {"group-size", [](Batch& b) { b.descriptor.threads = (b.walker.threads_minus_1 = 56) + 1; }},
    {"payload-size", [](Batch& b) { b.descriptor.per_thread_registers = 2; }},
    {"slm-size", [](Batch& b) { b.descriptor.slm_size = 16; }},
    {"slm-not-reserved", [](Batch& b) { b.l3 = b.partition(false); }},
    {"scratch-space", [](Batch& b) { b.vfe.scratch_size = 3; }},
    {"scratch-space", [](Batch& b) { b.vfe.scratch_size = 12; }},
    {"preemption-state", [](Batch& b) { b.preemption.preemption = Preemption::MidThread; }},
    {"surface-state", [](Batch& b) { b.surface.width_minus_1 = 62; }},
    {"unknown-command", [](Batch& b) { b.then = {LoadRegisterRegister::kHeader | 1, 0x2400, 0x2404}; }, "ivb"},
    {"command-length", [](Batch& b) { b.then = {PipeControl::kHeader | 4, 0, 0, 0, 0, 0}; }, "hsw"},
    {"heap-bounds", [](Batch& b) { b.bases.dynamic_bound = b.kBase + kDescriptor; }, "hsw"},
    {"privileged-register", [](Batch& b) { b.then = b.commands(b.load(b.preemption)); }, "bdw"},
    {"privileged-register", [](Batch& b) { b.then = b.commands(b.load(BarrierMode{})); }, "bxt"},
    {"l3-repartition-flush", [](Batch& b) { b.then = b.partition(false); }, "ivb"},
    {"lone-stall", [](Batch& b) { b.then = b.commands(PipeControl{.cs_stall = true}); }, "byt"},
    {"fourth-pipe-control", [](Batch& b) {
       const PipeControl flush{.data_cache_flush = true};
       b.then = b.commands(flush, flush, flush, flush); }, "ivb"},
    {"state-invalidate-stall", [](Batch& b) { b.then = b.commands(PipeControl{.state_cache_invalidate = true}); }, "hsw"},
    {"walker-state", [](Batch& b) { b.vfe.gpgpu_mode = false; }, "hsw"},
    {"barrier-mode", [](Batch& b) { b.descriptor.barrier = true; b.barrier_mode = b.commands(b.load(BarrierMode{true})); }, "glk"},
    {"vfe-state", [](Batch& b) { b.vfe.max_threads_minus_1 = 140; }, "hsw"},
    {"curbe-size", [](Batch& b) { b.vfe.curbe_registers = 994; }, "byt"},
    {"group-size", [](Batch& b) { b.descriptor.threads = (b.walker.threads_minus_1 = 36) + 1; }, "bxt"},
    {"group-size", [](Batch& b) { b.descriptor.threads = 0; b.descriptor.barrier = true; }, "ivb"},
    {"payload-size", [](Batch& b) { b.load_curbe = {}; }, "hsw"},
    {"payload-size", [](Batch& b) {
       b.descriptor.per_thread_registers = b.vfe.curbe_registers = 64;
       b.load_curbe = b.commands(CurbeLoad{64 * 32, kPayload}); }, "ivb"},
    {"slm-size", [](Batch& b) { b.descriptor.slm_size = 3; }, "bdw"},
    {"slm-size", [](Batch& b) { b.descriptor.slm_size = 17; }, "hsw"},
    {"slm-not-reserved", [](Batch& b) { b.l3 = b.partition(false); }, "chv"},
    {"slm-not-reserved", [](Batch& b) { b.l3 = {}; }, "byt"},
    {"scratch-space", [](Batch& b) { b.vfe.scratch_size = 12; }, "byt"},
    {"scratch-space", [](Batch& b) { b.vfe.scratch_offset = b.kBytes - 140 * 1024; }, "hsw"},
};

const Breach kAdvisoryBreaches[] = {
    {"pipeline-select-flush", [](Batch& b) { b.before_select = b.commands(ColorCalcStatePointers{}, kFlush); }},
    {"pipeline-select-flush", [](Batch& b) { b.before_select = b.commands(ColorCalcStatePointers{}, kInvalidate, kFlush); }},
    {"color-calc-state", [](Batch& b) { b.before_select = b.commands(kFlush, kInvalidate); }},
    {"base-address-invalidate", [](Batch& b) { b.after_bases = b.commands(kStall); }},
    {"texture-invalidate-stall", [](Batch& b) { b.then = b.commands(PipeControl{.texture_cache_invalidate = true}); }},
    {"unflushed-results", [](Batch& b) {
       b.then = b.commands(kStall, PipeControl{.post_sync = PostSync::WriteImmediate, .address = kResultsAddress}); }},
    {"no-preemption", [](Batch& b) { b.preemption.preemption_mask = 0; }},
    {"uncached-mocs", [](Batch& b) { b.bases.stateless_mocs = kMocsUncached; }},
    {"uncached-mocs", [](Batch& b) { b.surface.mocs = kMocsUncached; }},
    {"batch-prefetch", [](Batch& b) { b.start = b.kBytes - 512; }},
    {"color-calc-state", [](Batch& b) { b.before_select = b.commands(kFlush, kInvalidate); }, "bdw"},
    {"lone-stall", [](Batch& b) { b.then = b.commands(PipeControl{.cs_stall = true}); }, "bdw"},
    {"flush-stall", [](Batch& b) { b.then = b.commands(PipeControl{.data_cache_flush = true}); }, "bdw"},
    {"barrier-mode-unset", [](Batch& b) { b.descriptor.barrier = true; b.barrier_mode = {}; }, "glk"},
    {"uncached-mocs", [](Batch& b) { b.bases.stateless_mocs = kMocsCached; }, "bdw"},
    {"uncached-mocs", [](Batch& b) { b.bases.stateless_mocs = kMocsCached; }, "hsw"},
    {"sparse-scratch-ids", [](Batch& b) { b.vfe.scratch_offset = b.kBytes - 140 * 2048; }, "hsw"},
    {"sparse-scratch-ids", [](Batch& b) { b.vfe.scratch_offset = b.kBytes - 448 * 1024; }, "icl"},
};
// clang-format on

std::string report_on(const Breach& breach, bool strict) {
  Batch batch(strict, breach.gpu);
  breach.change(batch);
  return report_of([&] { batch.run(); });
}

TEST(Rules, OneBatchKeepsThemOnEveryPart) {
  for (const ShortName& part : short_names()) {
    Batch batch(true, part.name);
    batch.descriptor.barrier = true;
    batch.at(kPayload) = 8;
    if (!batch.gpu.device.has_cross_thread_payload) batch.descriptor.per_thread_registers = 2;
    EXPECT_EQ(report_of([&] { batch.run(); }), "") << part.name;
    EXPECT_EQ(batch.at(kResults + (batch.gpu.device.has_indirect_payload ? kFirst : 8)),
              batch.gpu.device.has_indirect_payload ? 8 : kFirst)
        << part.name;
  }
}

TEST(Rules, EachIsReportedWithItsCommand) {
  for (const Breach& breach : kBreaches) {
    EXPECT_THAT(report_on(breach, false), testing::AllOf(reports(breach.rule), HasSubstr("0x")))
        << &breach - kBreaches;
  }
}

TEST(Rules, AdvisoryOnesHoldOnlyWhenStrict) {
  for (const Breach& breach : kAdvisoryBreaches) {
    EXPECT_THAT(report_on(breach, true), reports(breach.rule));
    EXPECT_EQ(report_on(breach, false), "");
  }
}

TEST(Rules, ScratchIdsAreSparseOnTwoSlices) {
  for (const bool strict : {true, false}) {
    Batch batch(strict, "skl-gt3");
    batch.vfe.scratch_offset = Bench::kBytes - batch.gpu.device.threads() * 1024;
    EXPECT_EQ(testing::Value(report_of([&] { batch.run(); }), reports("sparse-scratch-ids")), strict);
  }
}

TEST(Rules, FusedUnitsKeepTheirIdsAndHoldNoThreads) {
  Batch without_first(true, "bxt", {.fused = {"0"}, .execute = false});
  without_first.vfe.scratch_offset = Bench::kBytes - 2 * 36 * 1024;
  EXPECT_THAT(report_of([&] { without_first.run(); }), reports("sparse-scratch-ids"));

  Batch narrow(true, "chv", {.fused = {"0.3", "0.7", "1.3", "1.7"}, .execute = false});
  narrow.vfe.scratch_offset = Bench::kBytes - 2 * 42 * 1024;
  EXPECT_THAT(report_of([&] { narrow.run(); }), reports("sparse-scratch-ids"));
  narrow.descriptor.threads = (narrow.walker.threads_minus_1 = 42) + 1;
  EXPECT_THAT(report_of([&] { narrow.run(); }), reports("group-size"));
}

TEST(Fuses, RefuseUnitsThatAreNotThere) {
  const Device& skl = *find_device("skl");
  const Fuses fuses(skl, {"0", "2.7"});
  EXPECT_THAT(fuses.eu_masks(), testing::ElementsAre(0, 0xff, 0x7f, 0));
  EXPECT_EQ(fuses.eus(), 15U);
  for (const char* bad : {"", "3", "0.8", "0.", "0.99", "-1", "1x"})
    EXPECT_THROW(Fuses(skl, {bad}), std::invalid_argument) << bad;
  EXPECT_THROW(Fuses(skl, {"0", "1", "2"}), std::invalid_argument);
  EXPECT_THROW(Fuses(*find_device("ivb"), {"0"}), std::invalid_argument);
}

TEST(CommandParser, ARefusedBatchLosesItsRegisterWrites) {
  const std::vector<std::pair<const char*, Commands>> refused = {
      {"hsw", {LoadRegisterImmediate::kHeader | 1, L3Control::kOffset, 0}},
      {"hsw", {LoadRegisterImmediate::kHeader | 1, kHaswellDataAtomicsRegister, 1}},
      {"ivb", {LoadRegisterImmediate::kHeader | 1, kGeneralRegisters, 0}},
      {"ivb", {BatchBufferStart::kHeader | 0x100, Bench::kBase}},
      {"byt", {PipeControl::kHeader | 3, 0x100, 0, 0, 0}}};
  for (const auto& [gpu, dwords] : refused) {
    for (const bool strict : {true, false}) {
      Batch batch(strict, gpu, {.execute = false});
      batch.then = dwords;
      EXPECT_THAT(report_of([&] { batch.run(); }), reports(strict ? "command-parser" : "slm-not-reserved"));
    }
  }
}

TEST(CommandParser, WantsTheEndInsideTheBatch) {
  const Device& hsw = *find_device("hsw");
  const Commands whole = {PipeControl::kHeader | 3, 0, 0, 0, 0, BatchBufferEnd::kHeader};
  for (size_t dwords = 0; dwords <= whole.size(); ++dwords)
    EXPECT_EQ(parse_batch(hsw, std::span(whole).first(dwords)).malformed, dwords < whole.size());
  EXPECT_FALSE(parse_batch(*find_device("bdw"), {}).malformed);
}

TEST(Rules, AnUnknownCommandIsNamedWithItsAddress) {
  Batch batch;
  batch.before_select = {0, mi_header(0x2f), 0};
  EXPECT_THAT(report_of([&] { batch.run(); }), HasSubstr("command: MI_ATOMIC at 0x70000004"));
}

// The shared block holds 8 and the thread's own kFirst. Whichever lands in r1 is taken for the offset.
TEST(Streamer, PayloadOrderDependsOnItsSource) {
  Batch curbe;
  curbe.walker.indirect_bytes = 0;
  curbe.at(kPayload) = 8;
  curbe.load_curbe = curbe.commands(CurbeLoad{64, kPayload});
  curbe.run();
  EXPECT_EQ(curbe.at(kResults + 8), kFirst);

  Batch indirect;
  indirect.at(kPayload) = 8;
  indirect.run();
  EXPECT_EQ(indirect.at(kResults + kFirst), 8U);
}

TEST(Streamer, OnlyAStallOrdersWalkers) {
  for (const bool stall : {true, false}) {
    Batch batch;
    batch.descriptor.per_thread_registers = 2;
    batch.descriptor.cross_thread_registers = 0;
    batch.then = batch.commands(PipeControl{.cs_stall = stall}, batch.second_walker(), MediaStateFlush{});
    batch.run();
    EXPECT_EQ(batch.at(kResults), stall ? kSecond : kFirst);
  }
}

TEST(Streamer, MovesDataAndCallsBatches) {
  Batch batch;
  constexpr uint32_t kCallee = 0x5000;
  batch.put(kCallee, LoadRegisterRegister{kGeneralRegisters, kGeneralRegisters + 4});
  batch.put(kCallee + 12, BatchBufferEnd{});
  const uint64_t data = kResultsAddress + 0x100;
  batch.then = batch.commands(
      StoreDataImmediate{.address = data, .value = 0x5'0000'0007}, SemaphoreWait{.value = 6, .address = data},
      LoadRegisterMemory{kGeneralRegisters, data + 4},
      BatchBufferStart{.second_level = true, .address = batch.kBase + kCallee},
      StoreRegisterMemory{kGeneralRegisters + 4, data + 8}, CopyMemory{data + 12, data});
  batch.run();
  EXPECT_EQ(batch.at<uint64_t>(kResults + 0x108), 0x7'0000'0005U);
}

TEST(Streamer, ComputesInItsGeneralRegisters) {
  using enum Math::Operation;
  Batch batch;
  batch.then =
      batch.commands(LoadRegisterImmediate{kGeneralRegisters, 5},
                     LoadRegisterImmediate{kGeneralRegisters + 8, 7}, Math{0, Math::SourceA, Load},
                     Math{1, Math::SourceB, Load}, Math{0, 0, Subtract}, Math{Math::Accumulator, 2, Store},
                     Math{Math::CarryFlag, 3, StoreInverse}, Math{Math::ZeroFlag, 4, StoreInverse});
  batch.run();
  const auto general = [&](uint32_t dword) {
    return batch.context.registers.read(kGeneralRegisters + 4 * dword);
  };
  EXPECT_THAT((std::array{general(4), general(5), general(6), general(8)}),
              testing::ElementsAre(-2U, ~0U, 0, ~0U));
}

TEST(Streamer, TimestampsBracketModelledTime) {
  const auto ticks_for = [](uint32_t groups) {
    Batch batch;
    const auto stamp = [](uint32_t offset) {
      return PipeControl{.post_sync = PostSync::WriteTimestamp, .address = kResultsAddress + offset};
    };
    batch.after_bases = batch.commands(kInvalidate, stamp(0x100));
    batch.walker.end_x = groups;
    batch.then = batch.commands(kStall, stamp(0x108));
    batch.run();
    EXPECT_GE(batch.gpu.clock.read_from_host() + 1, batch.at<uint64_t>(kResults + 0x108));
    return batch.at<uint64_t>(kResults + 0x108) - batch.at<uint64_t>(kResults + 0x100);
  };
  EXPECT_GT(ticks_for(1), 0U);
  EXPECT_GT(ticks_for(20000), 2 * ticks_for(2000));
}

}  // namespace
}  // namespace cruller::sim
