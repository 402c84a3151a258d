// Runs a command with the virtual GPU preloaded.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/settings.hpp"

namespace cruller::sim {

// `libraries` holds the preloaded library and the driver. Returns the status to exit with: the command's, or
// kFaultStatus if any process under it broke a rule. Throws if the run cannot be set up.
int launch(Settings settings, const std::filesystem::path& libraries, std::vector<std::string> command);

}  // namespace cruller::sim
