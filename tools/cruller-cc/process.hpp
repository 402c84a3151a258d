// The compiler as a process.
#pragma once

namespace cruller::cc {

// Caps the stack and the heap, and turns a crash into one line on stderr and exit status 1, with no core.
void contain_failures();

// Answers the driver's requests on descriptor 0, until the driver goes or has been idle for a while.
void serve();

}  // namespace cruller::cc
