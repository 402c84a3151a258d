// How a program finds its own tree, and the device to test.
#pragma once

#include <CL/cl.h>

#include <string>
#include <string_view>
#include <vector>

namespace cruller::harness {

inline constexpr const char* kCrullerPlatform = "Cruller";

// A path relative to the root of the build or install tree that holds this program.
std::string tree_path(std::string_view relative);

// `command` with this program's own path for its first word.
std::vector<std::string> own_command(std::vector<std::string> command);
// The words as exec takes them, with a null at the end.
std::vector<char*> c_strings(std::vector<std::string>& strings);

// Whether cruller-sim started this process.
bool on_virtual_gpu();

// Of the loader's first platform.
cl_device_id first_device(cl_device_type type = CL_DEVICE_TYPE_GPU);

// The first device of a platform that has `platform` in its name or its ICD suffix, in any case. Where
// Cruller has none, replaces the process by `command`, this program's own, on the virtual GPU.
cl_device_id find_device(const std::string& platform, const std::vector<std::string>& command);

// Prints the platform and the device under test.
void print_header();

}  // namespace cruller::harness
