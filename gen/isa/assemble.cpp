// Lays a kernel out: first each instruction's size, which compaction decides, then the branches' distances.
#include <cstring>

#include "gen/isa/encoding.hpp"
#include "gen/isa/validate.hpp"

namespace cruller::gen {
namespace {

void append(std::vector<uint8_t>& code, std::span<const uint64_t> words) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
  code.insert(code.end(), bytes, bytes + words.size_bytes());
}

}  // namespace

std::vector<uint8_t> assemble(const Traits& traits, std::span<const Instruction> instructions,
                              bool use_compaction) {
  std::vector<uint8_t> code;
  std::vector<int32_t> addresses;
  for (Instruction instruction : instructions) {
    instruction.jip = instruction.uip = 0;  // Until the addresses are known.
    if (!addresses.empty() && is_math_hazard(traits, instructions[addresses.size() - 1], instruction))
      append(code, encode(traits, {.opcode = Opcode::Nop}));
    addresses.push_back(int32_t(code.size()));
    const NativeInstruction native = encode(traits, instruction);
    const std::optional<uint64_t> compacted =
        use_compaction ? compact(traits.generation, native) : std::nullopt;
    append(code, compacted ? std::span(&*compacted, 1) : std::span<const uint64_t>(native));
  }
  addresses.push_back(int32_t(code.size()));

  for (size_t i = 0; i < instructions.size(); ++i) {
    const OpcodeInfo& opcode = info(instructions[i].opcode);
    if (!opcode.has(kHasJip)) continue;
    const auto distance = [&](int32_t target) {
      if (size_t(target) >= addresses.size()) throw EncodingError("a branch's target is not in the kernel");
      return addresses[target] - (instructions[i].opcode == Opcode::Calla ? 0 : addresses[i]);
    };
    Instruction branch = instructions[i];
    branch.jip = distance(branch.jip);
    if (opcode.has(kHasUip)) branch.uip = distance(branch.uip);
    std::memcpy(&code[addresses[i]], encode(traits, branch).data(), kNativeBytes);
  }
  return code;
}

}  // namespace cruller::gen
