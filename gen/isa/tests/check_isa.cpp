// check_isa FILE.isa...: fails unless iga64 reads each file as our disassembler does and no instruction
// breaks a rule.
#include <fmt/core.h>

#include <fstream>
#include <iterator>

#include "gen/isa/tests/iga.hpp"

namespace {

std::vector<std::string> problems_of(const char* path) {
  try {
    std::ifstream file(path, std::ios::binary);
    const std::vector<uint8_t> code(std::istreambuf_iterator<char>(file), {});
    if (code.empty()) return {"is empty or cannot be read"};
    return cruller::gen::iga::check(code);
  } catch (const std::exception& error) {
    return {error.what()};
  }
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): a test may end so if it cannot print.
  int failed = 0;
  for (int i = 1; i < argc; ++i) {
    const std::vector<std::string> problems = problems_of(argv[i]);
    for (const std::string& problem : problems) fmt::print("{}: {}\n", argv[i], problem);
    failed += problems.empty() ? 0 : 1;
  }
  fmt::print("{} of {} kernels agree with iga64 and keep the rules\n", argc - 1 - failed, argc - 1);
  return failed == 0 && argc > 1 ? 0 : 1;
}
