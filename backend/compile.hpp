// The compiler's one entry point.
#pragma once

#include "cruller/compile.hpp"

namespace cruller {

// How far a build goes. One that stops early leaves its text in the reply's `dump`, and no kernels.
enum class Stage : uint8_t { Llvm, Ir, Code };

// Every failure is a status and a log.
CompileReply compile(CompileRequest request, Stage last = Stage::Code);

}  // namespace cruller
