#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "backend/error.hpp"
#include "cruller/language.hpp"

namespace cruller::frontend {

class InvalidOptions : public CompileError {
 public:
  using CompileError::CompileError;
};

// The options that choose between versions of a built-in function.
struct MathOptions {
  bool relaxed = false;
  bool exact_divide_sqrt = false;
};

struct BuildOptions {
  LanguageVersion version = kDefaultLanguageVersion;
  MathOptions math;
  std::vector<std::string> include_directories;
  std::vector<std::string> clang_arguments;
};

// Splits at white space. Double quotes group and are dropped, as are single quotes around a whole word or
// path. A backslash protects a quote or a space.
std::vector<std::string> split_options(std::string_view text);

// These two throw InvalidOptions.
BuildOptions parse_build_options(std::string_view text);
void check_link_options(std::string_view text);

}  // namespace cruller::frontend
