// The pipe functions.
#include <algorithm>
#include <numeric>

#include "utests/builtins/expressions.hpp"

namespace cruller::builtins {
namespace {

// Runs one end of a pipe, and returns the packets that went through.
std::vector<cl_uint> use_pipe(const std::string& name, const Handle<cl_mem>& pipe,
                              const std::vector<cl_uint>& packets) {
  const Buffer data(packets);
  const Buffer<cl_uint> done(packets.size());
  typed_kernel("pipes", name, kUint).run(packets.size(), 32, {pipe, data, done});
  const std::vector<cl_uint> after = data.read();
  const std::vector<cl_uint> flags = done.read();
  std::vector<cl_uint> moved;
  for (size_t i = 0; i < after.size(); ++i) {
    if (flags[i]) moved.push_back(after[i]);
  }
  std::ranges::sort(moved);
  return moved;
}

}  // namespace

// Each round overfills the pipe and then drains it, and the later ones wrap around its end.
UTEST(builtin_pipes) {
  require("__opencl_c_pipes");
  constexpr cl_uint kCapacity = 100;
  const Handle<cl_mem> pipe(
      clCreatePipe(device().context, 0, sizeof(cl_uint), kCapacity, nullptr, Checked()));
  std::vector<cl_uint> packets(128);
  for (const std::string way : {"work_group", "plain", "sub_group", "reserved"}) {
    SCOPED_TRACE(way);
    std::iota(packets.begin(), packets.end(), packets.back() + 1);
    const std::vector<cl_uint> written = use_pipe("write_" + way, pipe, packets);
    EXPECT_EQ(written.size(), way.ends_with("group") ? 96 : kCapacity);
    const Buffer<cl_uint> counts(2);
    typed_kernel("pipes", "count", kUint).run(1, 1, {pipe, counts});
    expect_equal(counts.read(), {static_cast<cl_uint>(written.size()), kCapacity});
    expect_equal(use_pipe("read_" + way, pipe, std::vector<cl_uint>(128)), written);
  }
}

}  // namespace cruller::builtins
