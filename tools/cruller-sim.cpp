// cruller-sim: runs a command with a virtual Intel GPU.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cmath>

#include "gen/device.hpp"
#include "sim/launcher.hpp"

namespace {

using namespace cruller;

// As `env` and `timeout` do, keep clear of the statuses that commands use.
constexpr int kOwnFailure = 125;

std::string gpu_names() {
  std::string names;
  for (const gen::ShortName& known : gen::short_names()) names += fmt::format("{}, ", known.name);
  return names + "or a PCI id such as 0x1916";
}

int run(int argc, char** argv) {
  sim::Settings settings;
  std::string gpu(gen::short_names().front().name);
  std::vector<std::string> faults;

  CLI::App app(
      "Runs COMMAND with a virtual Intel GPU. Exits with its status, or with 86 if it broke a hardware "
      "rule.");
  app.add_option("--gpu", gpu, gpu_names())->type_name("NAME")->capture_default_str();
  app.add_option("--fuse", settings.fused, "Fuse off a subslice, or one EU of it, by id")
      ->type_name("SUBSLICE[.EU]")
      ->allow_extra_args(false);
  app.add_option("--stats", settings.stats_path, "Write a JSON line for each dispatch")->type_name("FILE");
  app.add_flag("--profile", settings.profile, "Print each dispatch's disassembly with counts and stalls");
  app.add_flag("--trace", settings.trace, "Print each command and state as it is read");
  app.add_option("--forms", settings.forms_path, "List the instruction forms, messages and field values met")
      ->type_name("FILE");
  app.add_flag_callback(
      "--no-exec", [&] { settings.execute = false; }, "Complete batches without running their kernels");
  app.add_flag("--strict", settings.strict, "Enforce the advisory rules too");
  app.add_option("--seed", settings.seed, "Choose the garbage in undefined state, and the order of threads");
  app.add_option("--watchdog", settings.watchdog_seconds, "Report a hang when a dispatch runs this long")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.001, 1e9).description(""))
      ->capture_default_str();
  app.add_option(
         "--inject", faults,
         "hang[=BATCH], enomem[=ALLOCATION], eintr, eagain, no-permission, small-address-space[=MIB], "
         "unknown-gpu[=ID] or old-kernel")
      ->type_name("FAULT")
      ->allow_extra_args(false);
  app.prefix_command();
  app.footer("After the options come [--] COMMAND and its arguments.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kOwnFailure;
  }

  // NaN passes CLI11's range.
  if (std::isnan(settings.watchdog_seconds)) throw std::invalid_argument("--watchdog needs a number");

  std::vector<std::string> command = app.remaining();
  if (!command.empty() && command[0] == "--") {
    command.erase(command.begin());
  } else if (!command.empty() && command[0].starts_with('-')) {
    throw std::invalid_argument(fmt::format("there is no option {}; see --help", command[0]));
  }
  if (command.empty()) throw std::invalid_argument("there is no COMMAND to run; see --help");

  const gen::Device* device = gen::find_device(gpu);
  if (device == nullptr)
    throw std::invalid_argument(fmt::format("no GPU is called '{}': use {}", gpu, gpu_names()));
  settings.pci_id = device->pci_id;
  for (const std::string& fault : faults) settings.inject.add(fault);
  const auto programs = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  return sim::launch(settings, (programs / CRULLER_LIBRARIES_FROM_PROGRAMS).lexically_normal(), command);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    fprintf(stderr, "cruller-sim: %s\n", error.what());
    return kOwnFailure;
  }
}
