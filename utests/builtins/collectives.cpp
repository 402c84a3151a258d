// The work-group and sub-group functions, in groups whose last sub-group is full, partly empty or alone.
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "utests/builtins/expressions.hpp"

namespace cruller::builtins {
namespace {

constexpr size_t kGroups = 2;

struct Operation {
  Number identity;
  std::function<Number(Number, Number)> combine;
};

// add, min, max, mul, and for integers and, or and xor.
std::vector<Operation> operations(const Type& type) {
  if (type.is_float) {
    return {{0, std::plus()}, {INFINITY, std::fminl}, {-INFINITY, std::fmaxl}, {1, std::multiplies()}};
  }
  return {{0, on_bits(type, std::plus())},
          {type.highest(), std::fminl},
          {type.lowest(), std::fmaxl},
          {1, on_bits(type, std::multiplies())},
          {type.from_bits(-1), on_bits(type, std::bit_and())},
          {0, on_bits(type, std::bit_or())},
          {0, on_bits(type, std::bit_xor())}};
}

// The work-items that share a collective with the item `id`.
struct Team {
  size_t id;
  size_t first;
  size_t end;
  const Numbers& values;
  const std::vector<uint8_t>& is_active;

  [[nodiscard]] Number fold(const Operation& operation, size_t from, size_t to) const {
    Number result = operation.identity;
    for (size_t i = from; i < std::min(to, end); ++i) {
      if (is_active[i]) result = operation.combine(result, values[i]);
    }
    return result;
  }
  [[nodiscard]] Number cluster(const Operation& operation, size_t size) const {
    const size_t start = first + (id - first) / size * size;
    return fold(operation, start, start + size);
  }
  [[nodiscard]] Numbers active_values() const {
    Numbers active;
    for (size_t i = first; i < end; ++i) {
      if (is_active[i]) active.push_back(values[i]);
    }
    return active;
  }
  void add_reduce_and_scans(const Operation& operation, Numbers& results) const {
    for (const size_t to : {end, id + 1, id}) results.push_back(fold(operation, first, to));
  }
};

// Runs a kernel whose work-items each give the results that `expected` lists, and the inactive ones none.
struct Launch {
  const Type& type;
  size_t group_size;
  size_t team_size;
  Numbers values = {};
  std::vector<uint8_t> is_active = std::vector<uint8_t>(kGroups * group_size, 1);

  // Any order of adding or multiplying these floats is exact.
  void choose_values() {
    Random random = seeded_random();
    values = random_values(type, is_active.size(), random);
    constexpr Number kExact[] = {1, -1, 1, -1, 1, -1, 2, 0.5};
    for (Number& value : values) {
      if (type.is_float) value = kExact[random.below(std::size(kExact))];
    }
    values[group_size / 3] = 3;
  }
  void leave_some_out() {
    Random random = seeded_random();
    for (uint8_t& active : is_active) active = random.below(3) != 0;
  }
  [[nodiscard]] Team team_of(size_t id) const {
    const size_t group = id / group_size * group_size;
    const size_t first = group + (id - group) / team_size * team_size;
    return {id, first, std::min(first + team_size, group + group_size), values, is_active};
  }
  void expect(const NumberBuffer& output, const std::function<Numbers(const Team&)>& expected) const {
    SCOPED_TRACE(fmt::format("{} items in teams of {}", is_active.size(), team_size));
    std::vector<Numbers> lists(is_active.size());
    for (size_t id = 0; id < lists.size(); ++id) {
      if (is_active[id]) lists[id] = expected(team_of(id));
    }
    expect_numbers(type, output.numbers(), [&](size_t i) {
      const Numbers& list = lists[i % lists.size()];
      return i / lists.size() < list.size() ? list[i / lists.size()] : output.untouched();
    });
  }
  [[nodiscard]] NumberBuffer output() const { return {type, 32 * is_active.size()}; }
};

void check_uniform(const Kernel& kernel, Launch launch) {
  launch.choose_values();
  const NumberBuffer output = launch.output();
  kernel.run(launch.values.size(), launch.group_size, {NumberBuffer(launch.type, launch.values), output});
  const std::vector<Operation> all = operations(launch.type);
  launch.expect(output, [&](const Team& team) {
    Numbers results;
    for (size_t i = 0; i < 3; ++i) team.add_reduce_and_scans(all[i], results);
    const bool has_three = std::ranges::count(team.active_values(), 3) != 0;
    results.insert(results.end(),
                   {team.values[(team.first + team.end) / 2], Number(has_three), Number(!has_three)});
    return results;
  });
}

void work_group(const Type& type) {
  require("__opencl_c_work_group_collective_functions");
  const Kernel kernel = typed_kernel("collectives", "work_group", type, "-DWORK_GROUPS_ONLY");
  for (const size_t size : {1, 7, 33, 50, 64, 241, 256}) check_uniform(kernel, {type, size, size});
}

std::vector<size_t> sub_group_widths() {
  require("cl_intel_required_subgroup_size");
  return device().get<std::vector<size_t>>(CL_DEVICE_SUB_GROUP_SIZES_INTEL);
}

// Between them the types meet each width with each size of element.
size_t sub_group_width(const Type& type) {
  const std::vector<size_t> widths = sub_group_widths();
  return widths[(&type - kTypes.data()) % widths.size()];
}

Kernel sub_group_kernel(const char* name, const Type& type) {
  for (const char* extension : {"cl_khr_subgroup_extended_types", "cl_khr_subgroup_non_uniform_arithmetic",
                                "cl_khr_subgroup_clustered_reduce", "cl_intel_required_subgroup_size"}) {
    require(extension);
  }
  return typed_kernel(
      "collectives", name, type,
      fmt::format("-DSUB_GROUPS_ONLY -DIS_INTEGER={:d} -DWIDTH={}", !type.is_float, sub_group_width(type)));
}

void check_non_uniform(const Type& type) {
  Launch launch{type, 75, sub_group_width(type)};
  launch.choose_values();
  launch.leave_some_out();
  const NumberBuffer output = launch.output();
  sub_group_kernel("non_uniform", type)
      .run(launch.values.size(), launch.group_size,
           {NumberBuffer(type, launch.values), output, Buffer(launch.is_active)});
  const std::vector<Operation> all = operations(type);
  launch.expect(output, [&](const Team& team) {
    Numbers results;
    for (const Operation& operation : all) team.add_reduce_and_scans(operation, results);
    const Numbers active = team.active_values();
    results.insert(results.end(), {team.cluster(all[0], 4), team.cluster(all[1], 8), team.cluster(all[2], 2),
                                   team.cluster(all[3], 1), active[0],
                                   Number(std::ranges::count(active, active[0]) == std::ssize(active)), 1});
    return results;
  });
}

void check_shuffles(const Type& type) {
  const size_t width = sub_group_width(type);
  Random random = seeded_random();
  const Launch launch{type, 64, width, random_values(type, kGroups * 64, random)};
  const NumberBuffer output = launch.output();
  sub_group_kernel("shuffles", type)
      .run(launch.values.size(), 64, {NumberBuffer(type, launch.values), output});
  launch.expect(output, [&](const Team& team) {
    const size_t lane = team.id - team.first;
    Numbers results;
    for (const size_t from :
         {(lane * 5 + 3) % width, lane ^ 5, lane - lane % 3, lane + (width - 1 - lane) % 3, size_t{6}}) {
      results.push_back(team.values[team.first + from]);
    }
    return results;
  });
}

void sub_group(const Type& type) {
  for (const size_t size : {3, 75})
    check_uniform(sub_group_kernel("sub_group", type), {type, size, sub_group_width(type)});
  check_non_uniform(type);
  check_shuffles(type);
}

Kernel ballot_kernel(const std::string& name, size_t width) {
  require("cl_khr_subgroup_ballot");
  require("cl_intel_subgroups_long");
  return {"builtins/ballots.cl", name, fmt::format("-cl-std=CL3.0 -DWIDTH={}", width)};
}

Numbers expected_ballots(const Team& team, uint32_t given, size_t width) {
  const Operation logical[] = {{1, std::logical_and()},
                               {0, std::logical_or()},
                               {0, [](Number a, Number b) { return (a != 0) != (b != 0); }}};
  Numbers results;
  for (const Operation& operation : logical) {
    team.add_reduce_and_scans(operation, results);
    results.push_back(team.cluster(operation, 4));
  }
  uint32_t active = 0;
  uint32_t holding = 0;
  for (size_t i = team.first; i < team.end; ++i) {
    active |= uint32_t{team.is_active[i]} << (i - team.first);
    holding |= uint32_t{team.is_active[i] && team.values[i] != 0} << (i - team.first);
  }
  const uint32_t lane = team.id - team.first;
  const uint32_t own = 1U << lane;
  const uint32_t before = own - 1;
  const uint32_t all = ~0U >> (32 - width);
  const auto count = [&](uint32_t lanes) { return static_cast<uint32_t>(std::popcount(given & lanes)); };
  for (const uint32_t value : std::initializer_list<uint32_t>{
           holding, (active & before) == 0, holding != 0, holding == active, count(own),
           count(1U << lane / 2), count(all), count(before | own), count(before),
           static_cast<uint32_t>(std::countr_zero(given)), 31U - std::countl_zero(given & all), own, before,
           before | own, all & ~(before | own), all & ~before}) {
    results.push_back(value);
  }
  return results;
}

// Copies `rows` of bytes between two images, in which each row has one more texel in front.
std::vector<uint8_t> copy_through_images(const Kernel& kernel, size_t items, std::vector<uint8_t> data,
                                         size_t rows) {
  const size_t row_texels = data.size() / rows / 4;
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  const auto make_image = [&] {
    return Handle(clCreateImage2D(device().context, CL_MEM_READ_WRITE, &format, row_texels + 1, rows, 0,
                                  nullptr, Checked()));
  };
  const Handle from = make_image();
  const Handle to = make_image();
  const size_t origin[] = {1, 0, 0};
  const size_t region[] = {row_texels, rows, 1};
  harness::check(clEnqueueWriteImage(device().queue, from, CL_TRUE, origin, region, 0, 0, data.data(), 0,
                                     nullptr, nullptr));
  kernel.run(items, items, {from, to});
  harness::check(clEnqueueReadImage(device().queue, to, CL_TRUE, origin, region, 0, 0, data.data(), 0,
                                    nullptr, nullptr));
  return data;
}

void intel_blocks(const Type& type) {
  require("cl_intel_subgroups_long");
  constexpr size_t kItems = 64;
  const char* suffix = std::array{"_uc", "_us", "", "_ul"}[std::countr_zero(type.bytes())];
  Random random = seeded_random();
  for (const size_t width : sub_group_widths()) {
    if (width * type.bytes() < 16) continue;            // A write must be aligned to that.
    if (width == 32 && !device().is_cruller) continue;  // Intel's compiler refuses.
    SCOPED_TRACE(fmt::format("{} lanes", width));
    const std::string options = fmt::format("-DSUFFIX={} -DWIDTH={}", suffix, width);
    const Numbers values = random_values(type, kItems * 15, random);
    const auto copied = [&](size_t i) {
      return type.from_bits(type.to_bits(values[i]) + i % width + (i / width % 15 == 13));
    };
    const NumberBuffer output(type, values.size());
    typed_kernel("blocks", "copy_buffer", type, options)
        .run(kItems, kItems, {NumberBuffer(type, values), output});
    expect_numbers(type, output.numbers(), copied);
    const Kernel kernel = typed_kernel("blocks", "copy_image", type, options);
    expect_numbers(type,
                   type.unpack(copy_through_images(kernel, kItems, type.pack(values), values.size() / width)),
                   copied);
  }
}

const bool kAdded[] = {
    add_typed_tests(
        "intel_blocks", [](const Type& t) { return !t.is_signed; }, intel_blocks),
    add_typed_tests(
        "work_group", [](const Type& t) { return t.is_float || t.bits >= 32; }, work_group),
    add_typed_tests("sub_group", any_type, sub_group),
};

}  // namespace

UTEST(builtin_sub_group_ballots) {
  const cl_uint4 given{{0xB5C3A6D4, 1, 2, 3}};
  for (const size_t width : sub_group_widths()) {
    Launch launch{kUint, 75, width};
    launch.leave_some_out();
    Random random(width);
    // Runs in which all hold, none does, or some do.
    for (size_t i = 0; i < launch.is_active.size(); ++i)
      launch.values.push_back(i < 32 ? 6 : i < 64 ? 0 : random.below(2) * 4);
    const NumberBuffer output = launch.output();
    ballot_kernel("ballots", width)
        .run(launch.values.size(), launch.group_size,
             {NumberBuffer(kUint, launch.values), output, Buffer(launch.is_active), given});
    launch.expect(output, [&](const Team& team) { return expected_ballots(team, given.s[0], width); });
  }
}

UTEST(builtin_intel_sub_group_shuffles) {
  for (const size_t width : sub_group_widths()) {
    const Launch launch{kUint, 64, width};
    const NumberBuffer output = launch.output();
    ballot_kernel("intel_shuffles", width).run(launch.is_active.size(), 64, {output});
    launch.expect(output, [&](const Team& team) {
      const size_t lane = team.id - team.first;
      const std::vector<size_t> results{team.end - 1 - lane,        team.id ^ 3,    team.id + lane % 7,
                                        team.id + width - lane % 7, team.first + 2, lane + 1};
      return Numbers(results.begin(), results.end());
    });
  }
}

}  // namespace cruller::builtins
