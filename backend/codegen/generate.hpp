// From Cruller IR to Gen code.
#pragma once

#include <string>
#include <string_view>

#include "backend/ir/ir.hpp"
#include "cruller/kernel.hpp"
#include "gen/device.hpp"

namespace cruller::codegen {

struct Options {
  unsigned simd_width = 0;    // 0 leaves the choice to register pressure. A kernel's own demand comes first.
  bool force_spills = false;  // Keep nearly every value in scratch memory, to test that path.
  bool validate = false;     // Check the IR after each pass, and each instruction against the manual's rules.
  bool dump_ir = false;      // As it is after the last pass.
  bool dump_passes = false;  // The IR after each pass.
  bool dump_assembly = false;

  // From the comma-separated words of CRULLER_DEBUG: simd8, simd16, simd32, spill, validate, ir, passes and
  // asm. The others belong to the driver.
  static Options from_debug_words(std::string_view words);
};

// Appends the dumps that `options` asks for to `dump`. Throws CompileError on a kernel beyond the hardware's
// limits. Several threads may call it at once.
Kernel generate(ir::Function function, const gen::Device& device, const Options& options, std::string& dump);

}  // namespace cruller::codegen
