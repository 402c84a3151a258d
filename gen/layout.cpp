#include "gen/layout.hpp"

#include <fmt/core.h>

#include <stdexcept>

namespace cruller::gen {

void throw_misfit(std::string_view layout, std::string_view field, uint64_t value) {
  throw std::out_of_range(fmt::format("{:#x} does not fit the field {} of {}", value, field, layout));
}

}  // namespace cruller::gen
