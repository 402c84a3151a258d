#include "utests/harness/command_line.hpp"

#include <fmt/core.h>
#include <getopt.h>

#include <algorithm>
#include <cerrno>
#include <charconv>

#include "utests/harness/opencl.hpp"
#include "utests/harness/spirv.hpp"

namespace cruller::harness {
namespace {

unsigned parse_number(std::string_view text, unsigned least) {
  constexpr unsigned kMostJobs = 256;
  unsigned number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < least || number > kMostJobs) {
    throw Error(fmt::format("'{}' is not a number from {} to {}", text, least, kMostJobs));
  }
  return number;
}

CommandLine::Cases parse_listed_cases(std::string_view letter) {
  if (letter == "a") return CommandLine::Cases::All;
  if (letter == "i") return CommandLine::Cases::WithIssue;
  throw Error(fmt::format("-l takes 'a' or 'i', not '{}'", letter));
}

}  // namespace

std::vector<std::string> CommandLine::choose(const std::vector<std::string>& known) const {
  for (const std::string& name : names) {
    if (std::ranges::find(known, name) == known.end()) {
      throw Error(fmt::format("No case is named '{}'; -l lists them", name));
    }
  }
  std::vector<std::string> chosen;
  for (unsigned index = 0; const std::string& name : known) {
    const bool has_issue = name.starts_with("DISABLED_");
    const bool wanted = names.empty() ? cases == Cases::All || has_issue == (cases == Cases::WithIssue)
                                      : std::ranges::find(names, name) != names.end();
    if (wanted && (!worker || index++ % jobs == *worker)) chosen.push_back(name);
  }
  return chosen;
}

void print_usage() {
  fmt::print(
      "Usage: {} [OPTION...] [NAME...]\n"
      "  NAME, -c NAME    run the case NAME\n"
      "  -n               run every case that has no known issue (the default)\n"
      "  -a               run every case\n"
      "  -l, -la, -li     list the cases of -n, of -a, or those with a known issue\n"
      "  -j N             run in N processes\n"
      "  --platform NAME  use the first platform that has NAME in its name, instead of Cruller\n"
      "  --spirv          give the driver the kernels as SPIR-V, from clang-15 and llvm-spirv-15\n"
      "  -h, --help       show this\n",
      program_invocation_short_name);
}

CommandLine parse_command_line(int argc, char** argv) {
  static constexpr option kOptions[] = {{"casename", required_argument, nullptr, 'c'},
                                        {"jobs", required_argument, nullptr, 'j'},
                                        {"list", optional_argument, nullptr, 'l'},
                                        {"all", no_argument, nullptr, 'a'},
                                        {"allnoissue", no_argument, nullptr, 'n'},
                                        {"platform", required_argument, nullptr, 'p'},
                                        {"worker", required_argument, nullptr, 'w'},
                                        {"spirv", no_argument, nullptr, 's'},
                                        {}};
  CommandLine line;
  for (int letter = 0; (letter = getopt_long(argc, argv, "c:j:l::an", kOptions, nullptr)) != -1;) {
    switch (letter) {
      case 'c': line.names.emplace_back(optarg); break;
      case 'j': line.jobs = parse_number(optarg, 1); break;
      case 'a': line.cases = CommandLine::Cases::All; break;
      case 'n': line.cases = CommandLine::Cases::WithoutIssue; break;
      case 'p': line.platform = optarg; break;
      case 's': builds_through_spirv = true; break;
      case 'w': line.worker = parse_number(optarg, 0); break;
      case 'l':
        line.list = true;
        if (optarg) line.cases = parse_listed_cases(optarg);
        break;
      default: throw Error("--help lists the options");
    }
  }
  line.names.insert(line.names.end(), argv + optind, argv + argc);
  // Beignet's usage text writes the letter apart: -l a.
  if (line.list && line.names.size() == 1 && line.names[0].size() == 1) {
    line.cases = parse_listed_cases(line.names[0]);
    line.names.clear();
  }
  return line;
}

}  // namespace cruller::harness
