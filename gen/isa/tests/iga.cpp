#include "gen/isa/tests/iga.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

#include "gen/isa/disassemble.hpp"
#include "gen/isa/encoding.hpp"
#include "gen/isa/validate.hpp"

namespace cruller::gen::iga {
namespace {

std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

std::string run(const Traits& traits, std::string_view flags, std::string_view input) {
  std::string folder = std::filesystem::temp_directory_path() / "cruller-iga-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot make " + folder);
  std::ofstream(folder + "/in", std::ios::binary) << input;
  const std::string platform =
      traits.generation < Generation::Gen8 ? "7p5" : std::to_string(int(traits.generation) / 10);
  const std::string command =
      fmt::format("cd '{}' && iga64 -p={} {} in -o out >log 2>&1", folder, platform, flags);
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor): all ours.
  std::string output = read_file(folder + (status == 0 ? "/out" : "/log"));
  std::filesystem::remove_all(folder);
  if (status != 0) throw std::runtime_error("iga64 failed: " + output);
  return output;
}

}  // namespace

bool knows(const Traits& traits) { return traits.generation != Generation::Gen7; }

Instruction as_shown(const Traits& traits, Instruction instruction) {
  if (traits.generation != Generation::Gen75 || instruction.opcode != Opcode::Math) return instruction;
  for (Operand& source : instruction.src) source.negate = source.absolute = false;
  return instruction;
}

std::vector<uint8_t> assemble(const Traits& traits, const std::string& text) {
  const std::string code = run(traits, "-a", text);
  return {code.begin(), code.end()};
}

std::string disassemble(const Traits& traits, std::span<const uint8_t> code) {
  return run(traits, "-d -Xprint-hex-floats", {reinterpret_cast<const char*>(code.data()), code.size()});
}

std::vector<std::string> instruction_lines(const std::string& listing) {
  std::vector<std::string> lines;
  std::istringstream input(listing);
  for (std::string line; std::getline(input, line);) {
    std::istringstream words(line.substr(0, line.find("//")));
    std::string text;
    for (std::string word; words >> word;) text += (text.empty() ? "" : " ") + word;
    if (!text.empty() && !text.ends_with(':')) lines.push_back(text);
  }
  return lines;
}

std::vector<std::string> check(const Traits& traits, std::span<const uint8_t> code) {
  const std::vector<std::string> ours = instruction_lines(gen::disassemble(traits, code));
  const std::vector<std::string> theirs =
      knows(traits) ? instruction_lines(iga::disassemble(traits, code)) : ours;
  if (ours.size() != theirs.size())
    return {fmt::format("we see {} instructions, iga64 {}", ours.size(), theirs.size())};
  std::vector<std::string> problems;
  size_t address = 0;
  for (size_t i = 0; i < ours.size(); ++i) {
    const auto [instruction, size] = decode(traits, code.subspan(address));
    if (instruction_lines(
            to_string(traits, as_shown(traits, instruction), address, size == kCompactBytes))[0] != theirs[i])
      problems.push_back(fmt::format("{}: we read `{}`, iga64 `{}`", address, ours[i], theirs[i]));
    if (const InstructionRule* rule = find_broken_rule(traits, instruction)) {
      problems.push_back(fmt::format("{}: `{}` breaks {}: {}", address, ours[i], rule->name, rule->text));
    }
    address += size;
  }
  return problems;
}

}  // namespace cruller::gen::iga
