// benchmark_run: Google Benchmark behind Beignet's command line and output.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <optional>

#include "benchmark/harness.hpp"
#include "utests/harness/command_line.hpp"
#include "utests/harness/startup.hpp"
#include "utests/harness/tally.hpp"

namespace cruller::harness {
namespace {

constexpr size_t kMostRepetitions = 100;
// A slow device, which is to say a simulator, stops early: when its times agree, or at the latest.
constexpr double kSoonestStopSeconds = 0.5;
constexpr double kLatestStopSeconds = 3;
constexpr double kStableSpread = 0.02;

struct Measurement {
  Work work;
  double seconds;
  size_t repetitions;
  bool by_host;
};

struct Session {
  std::vector<std::string> names;
  std::map<std::string, std::function<void()>> bodies;
  bool host_clock = false;
  bool once = false;
  std::optional<Measurement> last;
  Tally tally;
};

Session& session() {
  static Session instance;
  return instance;
}

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Takes the median of what `timed` returns, after one call that warms the caches.
void repeat(const Work& work, bool by_host, const std::function<double()>& timed) {
  const double start = now();
  if (!session().once) timed();
  std::vector<double> times = {timed()};
  while (!session().once && times.size() < kMostRepetitions && now() - start < kLatestStopSeconds) {
    const double previous = times.back();
    times.push_back(timed());
    const bool stable = std::fabs(times.back() - previous) <= kStableSpread * previous;
    if (stable && now() - start > kSoonestStopSeconds) break;
  }
  std::ranges::sort(times);
  const double median = times[times.size() / 2];
  if (!(median > 0)) throw Error("The device's timestamps do not advance");
  session().last = Measurement{work, median, times.size(), by_host};
}

void run_case(benchmark::State& state, const std::string& name) {
  fmt::print("{}()", name);
  std::fflush(stdout);
  try {
    session().last.reset();
    session().bodies.at(name)();
    if (!session().last) throw Error("It measures nothing");
    const Measurement& result = *session().last;
    const double rate = result.work.amount / result.seconds;
    while (state.KeepRunning()) state.SetIterationTime(result.seconds);
    state.counters["rate"] = rate;
    state.counters["launches"] = static_cast<double>(result.repetitions);
    state.counters["host_clock"] = result.by_host;
    state.SetLabel(result.work.unit);
    fmt::print("    [Result: {:.3f} {}]", rate, result.work.unit);
    if (on_virtual_gpu()) fmt::print("    ({})", result.by_host ? "by the host's clock" : "modelled");
    session().tally.pass();
  } catch (const Unsupported& missing) {
    state.SkipWithError(missing.what());
    session().tally.skip(missing.what());
  } catch (const std::exception& error) {
    state.SkipWithError(error.what());
    session().tally.fail(error.what());
  }
  std::fflush(stdout);
}

// The cases print their own lines; --benchmark_out gets Google Benchmark's report.
struct SilentReporter : benchmark::BenchmarkReporter {
  bool ReportContext(const Context&) override { return true; }
  void ReportRuns(const std::vector<Run>&) override {}
};

// Removes `flag` from the arguments, and tells whether it was there.
bool take_flag(int& argc, char** argv, std::string_view flag) {
  const int before = argc;
  argc = static_cast<int>(std::remove(argv + 1, argv + argc, flag) - argv);
  return argc != before;
}

int run(int argc, char** argv) {
  const std::vector<std::string> command(argv, argv + argc);
  if (take_flag(argc, argv, "-h") || take_flag(argc, argv, "--help")) {
    print_usage();
    fmt::print(
        "  --host-clock     time by the host's clock, not by the device's timestamps\n"
        "  --once           launch once and check, for a test rather than a figure\n"
        "Google Benchmark's options work too, such as --benchmark_filter=peak --benchmark_out=FILE.\n");
    return EXIT_SUCCESS;
  }
  session().host_clock = take_flag(argc, argv, "--host-clock");
  session().once = take_flag(argc, argv, "--once");
  benchmark::Initialize(&argc, argv);
  const CommandLine line = parse_command_line(argc, argv);
  for (const std::string& name : line.choose(session().names)) {
    if (line.list) fmt::print("{}\n", name);
    benchmark::RegisterBenchmark(name.c_str(), run_case, name)->Iterations(1)->UseManualTime();
  }
  if (line.list) return EXIT_SUCCESS;

  const Device device(find_device(line.platform, command),
                      session().host_clock ? 0 : CL_QUEUE_PROFILING_ENABLE);
  if (!line.worker) print_header();
  if (line.jobs > 1 && !line.worker) return run_workers(command, line.jobs).finish();
  benchmark::AddCustomContext("device", device.get<std::string>(CL_DEVICE_NAME));
  benchmark::AddCustomContext("driver", device.get<std::string>(CL_DRIVER_VERSION));
  benchmark::AddCustomContext("virtual_gpu", on_virtual_gpu() ? "yes" : "no");
  SilentReporter reporter;
  const size_t matched = benchmark::RunSpecifiedBenchmarks(&reporter);
  if (line.worker) return session().tally.failed ? EXIT_FAILURE : EXIT_SUCCESS;
  // With --benchmark_list_tests, cases match and none runs.
  if (matched != 0 && session().tally.total() == 0) return EXIT_SUCCESS;
  return session().tally.finish();
}

}  // namespace

void measure(const Work& work, const std::function<Event()>& enqueue) {
  if (session().host_clock) return measure_on_host(work, enqueue);
  repeat(work, false, [&] {
    const Event event = enqueue();
    check(clWaitForEvents(1, &event.get()));
    return 1e-9 *
           static_cast<double>(info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END) -
                               info<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START));
  });
}

void measure_on_host(const Work& work, const std::function<void()>& step) {
  repeat(work, true, [&] {
    const double start = now();
    step();
    check(clFinish(device().queue));
    return now() - start;
  });
}

bool add_benchmark(const std::string& name, std::function<void()> body) {
  if (!session().bodies.emplace(name, std::move(body)).second)
    throw Error("Two benchmarks are named " + name);
  session().names.push_back(name);
  return true;
}

void wrong_element(size_t index, double actual, double expected) {
  throw Error(fmt::format("Element {} is {}, not {}", index, actual, expected));
}

}  // namespace cruller::harness

int main(int argc, char** argv) {
  try {
    return cruller::harness::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "benchmark_run: %s\n", error.what());
    return 2;
  }
}
