#include "gen/dump.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gen/commands.hpp"

namespace cruller::gen {
namespace {

struct NamedCommand {
  uint32_t header;
  std::string_view name;
};

// Commands that have no layout here. Source: Mesa's genxml.
constexpr auto kOtherCommands = std::to_array<NamedCommand>({
    {mi_header(0x01), "MI_SET_PREDICATE"},
    {mi_header(0x02), "MI_USER_INTERRUPT"},
    {mi_header(0x03), "MI_WAIT_FOR_EVENT"},
    {mi_header(0x08), "MI_ARB_ON_OFF"},
    {mi_header(0x0c), "MI_PREDICATE"},
    {mi_header(0x18), "MI_SET_CONTEXT"},
    {mi_header(0x1b), "MI_SEMAPHORE_SIGNAL"},
    {mi_header(0x21), "MI_STORE_DATA_INDEX"},
    {mi_header(0x27), "MI_CLFLUSH"},
    {mi_header(0x28), "MI_REPORT_PERF_COUNT"},
    {mi_header(0x2f), "MI_ATOMIC"},
    {mi_header(0x36), "MI_CONDITIONAL_BATCH_BUFFER_END"},
    {render_header(0, 0, 3), "STATE_PREFETCH"},
    {render_header(1, 0, 11), "3DSTATE_VF_STATISTICS"},
    {render_header(2, 1, 0), "MEDIA_OBJECT"},
    {render_header(2, 1, 2), "MEDIA_OBJECT_PRT"},
    {render_header(2, 1, 3), "MEDIA_OBJECT_WALKER"},
    {render_header(2, 1, 6), "MEDIA_OBJECT_GRPID"},
});

bool is_mi(uint32_t header) { return header >> 29 == 0; }

}  // namespace

std::string describe(std::string_view name, std::span<const FieldValue> fields) {
  std::string text(name);
  for (const auto& [field, value, place] : fields) {
    if (value == 0) continue;
    text += fmt::format(" {}", field);
    if (place.kind == Place::Kind::Address || value > 0xffff) {
      text += fmt::format("={:#x}", value);
    } else if (place.high != place.low) {
      text += fmt::format("={}", value);
    }
  }
  return text;
}

uint32_t command_dwords(uint32_t header) {
  const bool has_length = is_mi(header) ? header >= mi_header(0x10) : (header >> 27 & 3) != 1;
  return has_length ? (header & 0xff) + 2 : 1;
}

bool is_3d_state(uint32_t header) {
  // A bit for each of 64 sub-opcodes, from the first header on.
  constexpr auto kDefined = std::to_array<std::pair<uint32_t, uint64_t>>({
      {render_header(1, 0, 11), 1},
      {render_header(3, 0, 0), 0x1ffffdbfffff7f0},
      {render_header(3, 0, 64), 0x37fef8},
      {render_header(3, 1, 0), 0x177fe15d5},
  });
  return std::ranges::any_of(kDefined, [&](const auto& run) {
    const uint32_t index = (header - run.first) >> 16;
    return index < 64 && (run.second >> index & 1) != 0;
  });
}

std::string command_name(uint32_t header) {
  std::string name;
  if (visit_command(header, [&](auto command) { name = command.kName; })) return name;
  const auto* other = std::ranges::find(kOtherCommands, command_opcode(header), &NamedCommand::header);
  if (other != kOtherCommands.end()) return std::string(other->name);
  return fmt::format("{}_{:08x}", is_3d_state(header) ? "3DSTATE" : "UNKNOWN", header);
}

std::string describe_command(Generation generation, std::span<const uint32_t> dwords) {
  std::string text = command_name(dwords[0]);
  visit_command(dwords[0], [&]<class Command>(Command) {
    text = describe(generation, unpack<Command>(generation, dwords));
  });
  if (command_opcode(dwords[0]) == LoadRegisterImmediate::kHeader) {
    for (size_t i = LoadRegisterImmediate::kDwords; i + 1 < dwords.size(); i += 2) {
      text += fmt::format(" offset={:#x} value={:#x}", dwords[i], dwords[i + 1]);
    }
  }
  return text;
}

std::string dump_batch(Generation generation, std::span<const uint32_t> batch, uint64_t address) {
  std::string text;
  while (!batch.empty()) {
    const auto command = batch.first(std::min<size_t>(command_dwords(batch[0]), batch.size()));
    text += fmt::format("{:#014x}  {}\n", address, describe_command(generation, command));
    const uint32_t opcode = command_opcode(command[0]);
    if (opcode == BatchBufferEnd::kHeader) break;
    if (opcode == BatchBufferStart::kHeader && !unpack<BatchBufferStart>(generation, command).second_level)
      break;
    address += command.size_bytes();
    batch = batch.subspan(command.size());
  }
  return text;
}

}  // namespace cruller::gen
