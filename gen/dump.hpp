// Commands and states in words.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "gen/layout.hpp"

namespace cruller::gen {

struct FieldValue {
  std::string_view name;
  uint64_t value;
  Place place;
};

template <class Layout>
std::vector<FieldValue> field_values(Generation generation, Layout layout) {
  std::vector<FieldValue> values;
  for_each_field(generation, layout, [&](std::string_view name, auto member, Place place) {
    values.push_back({name, static_cast<uint64_t>(member), place});
  });
  return values;
}

// "NAME flag field=value ...", without the fields that are zero.
std::string describe(std::string_view name, std::span<const FieldValue> fields);

template <class Layout>
std::string describe(Generation generation, const Layout& layout) {
  return describe(Layout::kName, field_values(generation, layout));
}

// These work on any header, also of a command that has no layout here.
uint32_t command_dwords(uint32_t header);
std::string command_name(uint32_t header);
// Whether it only sets state of the 3D pipeline, which compute work never reads.
bool is_3d_state(uint32_t header);

std::string describe_command(Generation generation, std::span<const uint32_t> dwords);
// A line for each command, with its address, up to the first that ends the batch or jumps away.
std::string dump_batch(Generation generation, std::span<const uint32_t> batch, uint64_t address = 0);

}  // namespace cruller::gen
