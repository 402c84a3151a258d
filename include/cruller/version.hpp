#pragma once

namespace cruller {

// The release, as "major.minor.patch".
const char* version();

// A hash of the driver's and the compiler's sources. Compiled code is valid only under the id that made it.
const char* build_id();

}  // namespace cruller
