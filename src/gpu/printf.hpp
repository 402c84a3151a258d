// The host's half of a kernel's printf.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace cruller::gpu {

void start_printf_buffer(std::span<std::byte> buffer);

// The text of the records in a buffer. A stray kernel may have written anything there.
std::string format_printf_buffer(std::span<const std::byte> buffer, const std::vector<std::string>& strings);

}  // namespace cruller::gpu
