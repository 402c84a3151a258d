// Whole kernels of different kinds, each checked against the host's own way to the answer.
#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <numbers>

#include "benchmark/harness.hpp"

namespace cruller::harness {
namespace {

constexpr int kWidth = 512;
constexpr int kHeight = 256;
constexpr size_t kPixels = size_t{kWidth} * kHeight;
constexpr double kTurn = 2 * std::numbers::pi;

Kernel workload(const std::string& name) { return {"benchmark/workloads.cl", name}; }

std::vector<float> floats(size_t count, uint64_t seed, double low = -1, double high = 1) {
  return Random(seed).values<float>(count, low, high);
}

cl_uint sha1_block(const cl_uint* block) {
  std::array<cl_uint, 80> w{};
  std::copy_n(block, 16, w.begin());
  for (int t = 16; t < 80; ++t) w[t] = std::rotl(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1);
  std::array<cl_uint, 5> state = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};
  for (int t = 0; t < 80; ++t) {
    const auto [a, b, c, d, e] = state;
    const cl_uint mixes[] = {((b & c) | (~b & d)) + 0x5A827999, (b ^ c ^ d) + 0x6ED9EBA1,
                             ((b & c) | (b & d) | (c & d)) + 0x8F1BBCDC, (b ^ c ^ d) + 0xCA62C1D6};
    state = {std::rotl(a, 5) + mixes[t / 20] + e + w[t], a, std::rotl(b, 30), c, d};
  }
  return state[0] ^ state[1] ^ state[2] ^ state[3] ^ state[4];
}

}  // namespace

CRULLER_BENCHMARK(benchmark_workload_stream) {
  constexpr size_t kCount = 1 << 19;
  const auto a = floats(kCount, 1);
  const auto b = floats(kCount, 2);
  const Buffer<float> output(kCount);
  measure(bytes(3.0 * output.bytes()), workload("stream"), kCount, 256, {Buffer(a), Buffer(b), output, 3.0F});
  verify(output.read(), [&](size_t i) { return a[i] + 3.0 * b[i]; }, 1e-6);
}

CRULLER_BENCHMARK(benchmark_workload_gemm) {
  constexpr size_t kOrder = 128;
  const auto a = floats(kOrder * kOrder, 1);
  const auto b = floats(kOrder * kOrder, 2);
  const Buffer<float> c(kOrder * kOrder);
  measure(flops(2.0 * kOrder * kOrder * kOrder), workload("gemm"), {kOrder, kOrder}, {16, 16},
          {Buffer(a), Buffer(b), c, cl_int{kOrder}});
  const auto product = [&](size_t i) {
    double sum = 0;
    for (size_t k = 0; k < kOrder; ++k) sum += double{a[i - i % kOrder + k]} * b[k * kOrder + i % kOrder];
    return sum;
  };
  verify(c.read(), product, 1e-4);
}

CRULLER_BENCHMARK(benchmark_workload_stencil) {
  const auto in = floats(kPixels, 1);
  const Buffer<float> output(kPixels);
  measure(items(kPixels), workload("stencil"), {kWidth, kHeight}, {16, 8},
          {Buffer(in), output, kWidth, kHeight});
  const auto relaxed = [&](size_t i) -> double {
    if (i < kWidth || i >= kPixels - kWidth || (i + 1) % kWidth < 2) return in[i];
    return 0.5 * in[i] + 0.125 * (in[i - 1] + in[i + 1] + in[i - kWidth] + in[i + kWidth]);
  };
  verify(output.read(), relaxed, 1e-6);
}

CRULLER_BENCHMARK(benchmark_workload_divergent) {
  constexpr size_t kCount = 1 << 14;
  const Buffer<cl_uint> output(kCount);
  measure(items(kCount), workload("divergent"), kCount, 64, {output});
  verify(output.read(), [](size_t i) {
    int steps = 0;
    for (size_t n = i + 1; n != 1; ++steps) n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
  });
}

CRULLER_BENCHMARK(benchmark_workload_histogram) {
  constexpr cl_uint kCount = 1 << 19;
  constexpr size_t kItems = 24 * 256;
  const auto input = Random().values<cl_uchar>(kCount);
  const Buffer<cl_uint> partial(kItems);
  measure(items(kCount), workload("histogram"), kItems, 256, {Buffer(input), partial, kCount});
  std::vector<cl_uint> bins(kItems);
  for (size_t i = 0; i < kCount; ++i) ++bins[i % kItems / 256 * 256 + input[i]];
  verify(partial.read(), [&](size_t i) { return bins[i]; });
}

CRULLER_BENCHMARK(benchmark_workload_transcendental) {
  const auto u = floats(2 * kPixels, 1, 0.001, 1);
  const Buffer<float> output(u.size());
  measure(items(kPixels), workload("transcendental"), kPixels, 64, {Buffer(u), output});
  const auto price = [&](size_t i) {
    const double angle = kTurn * u[i | 1];
    return std::exp(0.25 * std::sqrt(-2 * std::log(u[i - i % 2])) *
                    (i % 2 ? std::sin(angle) : std::cos(angle)));
  };
  verify(output.read(), price, 1e-5);
}

CRULLER_BENCHMARK(benchmark_workload_convolution) {
  const auto in = floats(kPixels, 1);
  const auto weights = floats(25, 2);
  const Buffer<float> output(kPixels);
  measure(items(kPixels), workload("convolution"), {kWidth, kHeight}, {16, 8},
          {Buffer(in), output, Buffer(weights), kWidth, kHeight});
  const auto filtered = [&](size_t i) {
    double sum = 0;
    for (int k = 0; k < 25; ++k) {
      const int x = std::clamp(static_cast<int>(i % kWidth) + k % 5 - 2, 0, kWidth - 1);
      const int y = std::clamp(static_cast<int>(i / kWidth) + k / 5 - 2, 0, kHeight - 1);
      sum += double{weights[k]} * in[y * kWidth + x];
    }
    return sum;
  };
  verify(output.read(), filtered, 1e-5);
}

CRULLER_BENCHMARK(benchmark_workload_fft) {
  constexpr size_t kLength = 128;
  constexpr size_t kPoints = 168 * kLength;
  const auto in = floats(2 * kPoints, 1);
  const Buffer<float> output(in.size());
  measure(items(kPoints), workload("fft"), kPoints / 2, kLength / 2, {Buffer(in), output});
  std::array<std::complex<double>, kLength> roots;
  for (size_t k = 0; k < kLength; ++k) roots[k] = std::polar(1.0, -kTurn * k / kLength);
  const auto transformed = [&](size_t i) {
    const float* points = &in[i - i % (2 * kLength)];
    std::complex<double> sum;
    for (size_t k = 0; k < kLength; ++k) {
      sum += std::complex<double>(points[2 * k], points[2 * k + 1]) * roots[i / 2 * k % kLength];
    }
    return i % 2 ? sum.imag() : sum.real();
  };
  verify(output.read(), transformed, 1e-4);
}

CRULLER_BENCHMARK(benchmark_workload_sort) {
  constexpr size_t kCount = 84 * 256;
  auto keys = Random().values<cl_uint>(kCount);
  const Buffer<cl_uint> output(kCount);
  measure(items(kCount), workload("sort"), kCount / 2, 128, {Buffer(keys), output});
  for (auto run = keys.begin(); run != keys.end(); run += 256) std::sort(run, run + 256);
  verify(output.read(), [&](size_t i) { return keys[i]; });
}

CRULLER_BENCHMARK(benchmark_workload_hash) {
  constexpr size_t kCount = 1 << 14;
  const auto blocks = Random().values<cl_uint>(16 * kCount);
  const Buffer<cl_uint> digests(kCount);
  measure(items(kCount), workload("hash"), kCount, 64, {Buffer(blocks), digests});
  verify(digests.read(), [&](size_t i) { return sha1_block(&blocks[16 * i]); });
}

CRULLER_BENCHMARK(benchmark_workload_tone_map) {
  const auto in = floats(4 * kPixels, 1, 0, 8);
  const Buffer<cl_uchar> output(in.size());
  measure(items(kPixels), workload("tone_map"), kPixels, 64, {Buffer(in), output, 0.5F});
  const auto shown = [&](size_t i) {
    const float* pixel = &in[i - i % 4];
    const double luminance = 0.5 * (0.2126 * pixel[0] + 0.7152 * pixel[1] + 0.0722 * pixel[2]);
    return i % 4 == 3 ? 255 : std::min(255.0, 255 * std::pow(0.5 * in[i] / (1 + luminance), 1 / 2.2));
  };
  verify(output.read(), shown, 0.501);
}

CRULLER_BENCHMARK(benchmark_workload_nbody) {
  constexpr size_t kBodies = 2048;
  const auto bodies = floats(4 * kBodies, 1, 0, 1);
  const Buffer<float> output(bodies.size());
  measure(items(kBodies * kBodies), workload("nbody"), kBodies, 64,
          {Buffer(bodies), output, cl_int{kBodies}});
  std::vector<double> sums(bodies.size());
  for (size_t i = 0; i < bodies.size(); i += 4) {
    for (size_t k = 0; k < bodies.size(); k += 4) {
      const double offset[] = {bodies[k] - bodies[i], bodies[k + 1] - bodies[i + 1],
                               bodies[k + 2] - bodies[i + 2]};
      const double square = offset[0] * offset[0] + offset[1] * offset[1] + offset[2] * offset[2] + 0.01;
      const double pull = bodies[k + 3] / (square * std::sqrt(square));
      for (size_t axis = 0; axis < 3; ++axis) sums[i + axis] += offset[axis] * pull;
    }
  }
  verify(output.read(), [&](size_t i) { return sums[i]; }, 0.05);
}

CRULLER_BENCHMARK(benchmark_workload_sparse) {
  constexpr size_t kRows = 1 << 14;
  Random random;
  std::vector<cl_uint> starts = {0};
  for (size_t row = 0; row < kRows; ++row) starts.push_back(starts.back() + random.below(32));
  const auto columns = random.values<cl_uint>(starts.back(), 0, kRows);
  const auto values = floats(starts.back(), 1);
  const auto x = floats(kRows, 2);
  const Buffer<float> y(kRows);
  measure(flops(2.0 * starts.back()), workload("sparse"), kRows, 64,
          {Buffer(starts), Buffer(columns), Buffer(values), Buffer(x), y});
  const auto product = [&](size_t row) {
    double sum = 0;
    for (size_t i = starts[row]; i < starts[row + 1]; ++i) sum += double{values[i]} * x[columns[i]];
    return sum;
  };
  verify(y.read(), product, 1e-5);
}

}  // namespace cruller::harness
