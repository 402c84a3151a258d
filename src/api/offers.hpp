// The versions, extensions and languages that the platform and the device list.
#pragma once

#include <vector>

#include "cruller/language.hpp"
#include "src/core/device.hpp"

namespace cruller::api {

inline constexpr cl_version kOpenClVersion = CL_MAKE_VERSION(3, 0, 0);
std::string version_text();

using Names = std::vector<cl_name_version>;

// The platform has those of its device, which may be null.
Names extensions(const core::Device* device);
Names language_versions();
Names language_features(const Dialect& dialect);
Names intermediate_languages();

// As the queries that answer with text spell them.
std::string joined(const Names& names);
std::string joined_with_versions(const Names& names);

}  // namespace cruller::api
