// The state that belongs to a hardware context, and so outlives a batch.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "gen/commands.hpp"
#include "gen/registers.hpp"
#include "gen/states.hpp"
#include "sim/address_space.hpp"

namespace cruller::sim {

// The memory-mapped registers, and the ALU of MI_MATH.
class EngineRegisters {
 public:
  // As i915 leaves them in a new context.
  explicit EngineRegisters(gen::Generation generation);

  [[nodiscard]] uint32_t read(uint32_t offset) const;
  void write(uint32_t offset, uint32_t value);

  // False if the instruction is not defined.
  bool compute(const gen::Math& instruction);

  template <class Register>
  [[nodiscard]] Register get() const {
    return gen::unpack<Register>(generation_, std::array{read(Register::kOffset)});
  }

 private:
  gen::Generation generation_;
  std::map<uint32_t, uint64_t> alu_;  // By gen::Math::Operand.
  std::map<uint32_t, uint32_t> values_;
};

struct ContextState {
  explicit ContextState(gen::Generation generation) : registers(generation) {}

  EngineRegisters registers;
  gen::Pipeline pipeline = gen::Pipeline::Render;

  Heap general{"general state"};
  Heap surface{.name = "surface state", .size = uint64_t{1} << 32};
  Heap dynamic{"dynamic state"};
  Heap indirect{"indirect object"};
  Heap instruction{"instruction"};
  std::optional<Heap> binding_table_pool;
  uint32_t stateless_mocs = 0;

  bool has_system_routine = false;
  bool has_save_area = false;
  bool barrier_mode_is_set = false;  // Since the last pipeline switch.

  std::optional<gen::VfeState> vfe;
  // These are copied by the commands that load them.
  std::vector<gen::InterfaceDescriptor> descriptors;
  std::vector<uint8_t> curbe;
};

}  // namespace cruller::sim
