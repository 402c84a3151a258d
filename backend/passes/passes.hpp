// The passes over Cruller IR. codegen/generate.cpp gives their order.
#pragma once

#include "backend/ir/ir.hpp"

namespace cruller::passes {

// Tidies the control-flow graph and numbers the blocks in the order of their code. Then every edge goes
// forward but for one back edge for each loop, loops are as ir::Loops describes them, and at most the last
// block returns. The other passes need this form, and keep it.
void lay_out(ir::Function& function);

// Folds constants, applies identities and merges equal computations.
void simplify(ir::Function& function);

void remove_dead_code(ir::Function& function);

// Gives each image a surface, and each global access whose buffer is known a surface and a 32-bit offset.
void bind_surfaces(ir::Function& function);

// For parts without stateless messages: gives the accesses that would use one a surface over all addresses.
void bind_address_space(ir::Function& function);

// Does 64-bit arithmetic in 32 bits where nothing looks at the high half.
void narrow(ir::Function& function);

// Turns 64-bit comparisons of a global id with a uniform value into 32-bit ones of the local id.
void compare_ids_locally(ir::Function& function);

// Joins the loads, and the stores, of neighbouring addresses.
void merge_accesses(ir::Function& function);

// Adds the uniform parts of 32-bit sums last, where that saves instructions.
void regroup_sums(ir::Function& function);

// Leaves only the accesses that messages can make: aligned dwords, or one piece of 1, 2 or 4 bytes.
void split_accesses(ir::Function& function);

// Rewrites the operations that have no instruction, on their type, in terms of those that have one.
void lower_arithmetic(ir::Function& function);

// For parts without 64-bit integers. Of i64 it leaves only pack, pieces, inputs, addresses and message data.
void emulate_int64(ir::Function& function);

// For parts without half arithmetic. Of f16 it leaves only inputs, bit casts and conversion to and from f32.
void emulate_half(ir::Function& function);

// Carries bools across edges as integers: a flag register cannot be merged lane by lane.
void lower_bool_phis(ir::Function& function);

// Settles all that depends on the number of lanes: SimdWidth, and where private memory lies.
void set_simd_width(ir::Function& function, unsigned width);

// Moves uniform arithmetic out of loops, with the constants that instructions cannot hold as immediates.
void hoist_uniforms(ir::Function& function);

// Gives lanes their own copy of each uniform value or bool that they carry out of a divergent loop.
void spread_escaping_values(ir::Function& function);

// Move values down to the blocks that use them. The second moves samples and invariant loads as well.
void sink_arithmetic(ir::Function& function);
void sink_fetches(ir::Function& function);

// Computes cheap values again in each block that uses them. `simplify` undoes this.
void rematerialize(ir::Function& function, bool repeats_texels);

// Orders each block so that values live briefly.
void schedule_for_pressure(ir::Function& function);

// Starts loads early, for as long as no more than `register_budget` registers are live.
void schedule_for_latency(ir::Function& function, unsigned simd_width, unsigned register_budget);

// Fills the waits for results with independent arithmetic, within the same budget.
void interleave(ir::Function& function, unsigned simd_width, unsigned register_budget);

// Whether the kernel seems to spend its time in loops that lanes leave after very different numbers of
// rounds.
bool is_mostly_ragged_loops(const ir::Function& function);

}  // namespace cruller::passes
