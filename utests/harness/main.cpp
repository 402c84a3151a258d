// utest_run: GoogleTest behind Beignet's command line and output.
#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <set>

#include "utests/harness/command_line.hpp"
#include "utests/harness/startup.hpp"
#include "utests/harness/tally.hpp"
#include "utests/harness/utest.hpp"

namespace cruller::harness {
namespace {

class Utest : public testing::Test {
 public:
  explicit Utest(std::function<void()> body) : body_(std::move(body)) {}

  void TestBody() override {
    try {
      body_();
    } catch (const Unsupported& missing) {
      GTEST_SKIP() << missing.what();
    } catch (const std::exception& error) {
      FAIL() << error.what();
    }
  }

 private:
  std::function<void()> body_;
};

class Printer : public testing::EmptyTestEventListener {
 public:
  explicit Printer(Tally& tally) : tally_(tally) {}

  // The name goes out first, so that a crash or a hang shows where it is.
  void OnTestStart(const testing::TestInfo& test) override {
    fmt::print("{}()", test.name());
    std::fflush(stdout);
  }

  void OnTestEnd(const testing::TestInfo& test) override {
    constexpr int kMostShown = 12;
    const testing::TestResult& result = *test.result();
    std::string messages;
    for (int i = 0; i < std::min(result.total_part_count(), kMostShown); ++i) {
      const testing::TestPartResult& part = result.GetTestPartResult(i);
      if (part.failed()) {
        messages += fmt::format("{}:{}: {}\n", part.file_name() ? part.file_name() : test.file(),
                                part.line_number(), part.message());
      } else if (part.skipped()) {
        messages += part.message();
      }
    }
    if (result.Failed()) {
      tally_.fail(messages);
    } else if (result.Skipped()) {
      tally_.skip(messages);
    } else {
      tally_.pass();
    }
    std::fflush(stdout);
  }

 private:
  Tally& tally_;
};

std::vector<std::string>& test_names() {
  static std::vector<std::string> names;
  return names;
}

// Narrows --gtest_filter to `chosen`, by ruling out every other test.
void keep_only(const std::vector<std::string>& chosen) {
  const std::set<std::string> kept(chosen.begin(), chosen.end());
  std::string filter = GTEST_FLAG_GET(filter);
  if (filter.find('-') == std::string::npos) filter += '-';
  for (const std::string& name : test_names()) {
    if (!kept.contains(name)) filter += ":*." + name;
  }
  GTEST_FLAG_SET(filter, filter);
  GTEST_FLAG_SET(also_run_disabled_tests, true);
}

int run(int argc, char** argv) {
  const std::vector<std::string> command(argv, argv + argc);
  if (std::ranges::any_of(command,
                          [](const std::string& word) { return word == "-h" || word == "--help"; })) {
    print_usage();
    fmt::print("GoogleTest's options work too, such as --gtest_filter='compiler.*half*'.\n");
    return EXIT_SUCCESS;
  }
  testing::InitGoogleTest(&argc, argv);
  const CommandLine line = parse_command_line(argc, argv);
  const std::vector<std::string> chosen = line.choose(test_names());
  if (line.list) {
    for (const std::string& name : chosen) fmt::print("{}\n", name);
    return EXIT_SUCCESS;
  }
  keep_only(chosen);
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();

  const Device device(find_device(line.platform, command));
  if (!line.worker) print_header();
  Tally tally;
  if (line.jobs > 1 && !line.worker) {
    tally = run_workers(command, line.jobs);
  } else {
    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new Printer(tally));
    if (RUN_ALL_TESTS() != 0 && tally.failed == 0) throw Error("GoogleTest failed outside any test");
    if (line.worker) return tally.failed ? EXIT_FAILURE : EXIT_SUCCESS;
  }
  return tally.finish();
}

}  // namespace

bool add_test(const std::string& name, std::function<void()> body, std::source_location where) {
  if (std::ranges::find(test_names(), name) != test_names().end()) throw Error("Two tests are named " + name);
  test_names().push_back(name);
  const std::string folder = std::filesystem::path(where.file_name()).parent_path().filename();
  return testing::RegisterTest(folder.c_str(), name.c_str(), nullptr, nullptr, where.file_name(),
                               where.line(), [body = std::move(body)] { return new Utest(body); });
}

}  // namespace cruller::harness

int main(int argc, char** argv) {
  try {
    return cruller::harness::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "utest_run: %s\n", error.what());
    return 2;
  }
}
