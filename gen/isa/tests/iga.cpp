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

std::string run(std::string_view flags, std::string_view input) {
  std::string folder = std::filesystem::temp_directory_path() / "cruller-iga-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) throw std::runtime_error("cannot make " + folder);
  std::ofstream(folder + "/in", std::ios::binary) << input;
  const std::string command = fmt::format("cd '{}' && iga64 -p=9 {} in -o out >log 2>&1", folder, flags);
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor): all ours.
  std::string output = read_file(folder + (status == 0 ? "/out" : "/log"));
  std::filesystem::remove_all(folder);
  if (status != 0) throw std::runtime_error("iga64 failed: " + output);
  return output;
}

}  // namespace

std::vector<uint8_t> assemble(const std::string& text) {
  const std::string code = run("-a", text);
  return {code.begin(), code.end()};
}

std::string disassemble(std::span<const uint8_t> code) {
  return run("-d -Xprint-hex-floats", {reinterpret_cast<const char*>(code.data()), code.size()});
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

std::vector<std::string> check(std::span<const uint8_t> code, bool with_advisory) {
  const std::vector<std::string> theirs = instruction_lines(disassemble(code));
  const std::vector<std::string> ours = instruction_lines(gen::disassemble(code));
  if (ours.size() != theirs.size())
    return {fmt::format("we see {} instructions, iga64 {}", ours.size(), theirs.size())};
  std::vector<std::string> problems;
  size_t address = 0;
  for (size_t i = 0; i < ours.size(); ++i) {
    const auto [instruction, size] = decode(code.subspan(address));
    if (ours[i] != theirs[i])
      problems.push_back(fmt::format("{}: we read `{}`, iga64 `{}`", address, ours[i], theirs[i]));
    if (const InstructionRule* rule = find_broken_rule(instruction, with_advisory)) {
      problems.push_back(fmt::format("{}: `{}` breaks {}: {}", address, ours[i], rule->name, rule->text));
    }
    address += size;
  }
  return problems;
}

}  // namespace cruller::gen::iga
