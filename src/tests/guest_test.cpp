// The driver leaves its host's settings alone, and survives what hosts do.
#include <dlfcn.h>
#include <fcntl.h>
#include <gmock/gmock.h>
#include <pmmintrin.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <clocale>
#include <cmath>
#include <csignal>
#include <fstream>
#include <future>
#include <thread>

#include "src/tests/host.hpp"

namespace cruller::harness {
namespace {

// What a kernel with that body prints.
std::string printed(const std::string& body) {
  const Kernel kernel(program_from_source("kernel void print() { " + body + " }"), "print");
  testing::internal::CaptureStdout();
  kernel.run(1, {}, {});
  return testing::internal::GetCapturedStdout();
}

void handle(int signal, void (*handler)(int)) {
  struct sigaction action{};  // Without SA_RESTART.
  action.sa_handler = handler;
  sigaction(signal, &action, nullptr);
}

TEST_F(Guest, SignalSettingsAreLeftAlone) {
  const auto settings = [] {
    std::vector<std::tuple<void*, int, int>> all;
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, nullptr, &blocked);
    for (int signal = 1; signal < NSIG; ++signal) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      all.emplace_back(reinterpret_cast<void*>(action.sa_handler), action.sa_flags,
                       sigismember(&blocked, signal));
    }
    return all;
  };
  expect_in_child([&] {
    const auto before = settings();
    const Device device(first_device());
    EXPECT_EQ(answer(1), 1);
    EXPECT_EQ(settings(), before);

    // This would end the process if a thread of the driver took it.
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, SIGUSR1);
    sigprocmask(SIG_BLOCK, &one, nullptr);
    kill(getpid(), SIGUSR1);
    EXPECT_EQ(answer(2), 2);
    EXPECT_EQ(sigwaitinfo(&one, nullptr), SIGUSR1);
  });
}

TEST_F(Guest, CallsSurviveAStreamOfSignals) {
  expect_in_child([] {
    static volatile sig_atomic_t seen = 0;
    handle(SIGUSR1, [](int) { seen = 1; });
    const std::jthread pest([target = pthread_self()](const std::stop_token& stop) {
      for (; !stop.stop_requested(); usleep(300)) pthread_kill(target, SIGUSR1);
    });
    const Device device(first_device());
    for (int value = 0; value < 3; ++value) EXPECT_EQ(answer(value), value);
    check(clUnloadPlatformCompiler(device.platform));
    EXPECT_TRUE(seen);
  });
}

TEST_F(Guest, CancelledThreadEndsAfterItsCall) {
  expect_in_child([] {
    const Device device(first_device());
    static bool answered = false;
    const auto work = [](void*) -> void* {
      pthread_cancel(pthread_self());
      const char* source = "kernel void nothing() {}";
      const Handle program(
          clCreateProgramWithSource(harness::device().context, 1, &source, nullptr, nullptr));
      answered = clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) == CL_SUCCESS;
      pthread_testcancel();
      return nullptr;
    };
    pthread_t thread{};
    void* outcome = nullptr;
    ASSERT_EQ(pthread_create(&thread, nullptr, work, nullptr), 0);
    pthread_join(thread, &outcome);
    EXPECT_TRUE(answered);
    EXPECT_EQ(outcome, PTHREAD_CANCELED);
    EXPECT_EQ(answer(1), 1);
  });
}

TEST_F(Guest, LocaleIsNeitherChangedNorFelt) {
  std::ofstream(folder / "source")
      << "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n";
  in_child([&] {
    close(STDERR_FILENO);  // It complains of the other categories.
    execlp("localedef", "localedef", "--force", "-i", (folder / "source").c_str(), (folder / "comma").c_str(),
           nullptr);
  });
  expect_in_child([&] {
    setenv("LOCPATH", folder.c_str(), 1);
    setenv("LC_NUMERIC", "comma", 1);
    unsetenv("LC_ALL");
    const Device device(first_device());
    EXPECT_EQ(answer(1), 1);
    EXPECT_STREQ(std::setlocale(LC_ALL, nullptr), "C");

    std::locale::global(std::locale(std::locale::classic(), "comma", std::locale::numeric));
    ASSERT_EQ(std::to_string(0.5), "0,500000");
    EXPECT_EQ(printed(R"(printf("%.1f %d", 1234.5f, 1234567);)"), "1234.5 1234567");
    EXPECT_EQ(std::to_string(0.5), "0,500000");
  });
}

TEST_F(Guest, FloatingPointEnvironmentIsNeitherChangedNorFelt) {
  expect_in_child([] {
    first_device();  // The virtual GPU does arithmetic as it starts.
    std::feclearexcept(FE_ALL_EXCEPT);
    std::fesetround(FE_UPWARD);
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
    feenableexcept(FE_ALL_EXCEPT);
    const unsigned before = _mm_getcsr();

    const Device device(first_device(), CL_QUEUE_PROFILING_ENABLE);
    const Buffer<cl_int> result(1);
    Kernel(program_from_source(answer_source(1)), "answer").run({30, 7}, {}, {result});
    const std::string text = printed(R"(printf("%.1f %.0v2hle", 0.25f, (float2)(1e-40f));)");

    const cl_image_format format{CL_sRGBA, CL_UNORM_INT8};
    const Handle image(
        clCreateImage2D(device.context, CL_MEM_READ_ONLY, &format, 1, 1, 0, nullptr, Checked()));
    const float color[] = {NAN, 0.5F, INFINITY, 0.2F};
    const size_t origin[] = {0, 0, 0};
    const size_t region[] = {1, 1, 1};
    std::array<uint8_t, 4> texel{};
    check(clEnqueueFillImage(device.queue, image, color, origin, region, 0, nullptr, nullptr));
    check(clEnqueueReadImage(device.queue, image, CL_TRUE, origin, region, 0, 0, texel.data(), 0, nullptr,
                             nullptr));

    EXPECT_EQ(_mm_getcsr(), before);
    EXPECT_EQ(std::fegetround(), FE_UPWARD);
    std::fesetenv(FE_DFL_ENV);
    EXPECT_EQ(text, "0.2 1e-40,1e-40");
    EXPECT_THAT(texel, testing::ElementsAre(0, 188, 255, 51));
  });
}

TEST_F(Guest, NoDescriptorLeaksIntoAnotherProgram) {
  expect_in_child([] {
    const auto inheritable = [] {
      std::vector<int> files;
      for (int file = 0; file < 256; ++file) {
        if (fcntl(file, F_GETFD) == 0) files.push_back(file);
      }
      return files;
    };
    const std::vector<int> before = inheritable();
    const Device device(first_device());
    EXPECT_EQ(answer(1), 1);
    EXPECT_EQ(inheritable(), before);
  });
}

TEST_F(Guest, ExitWhileOtherThreadsLaunchAndBuild) {
  for (int round = 0; round < 5; ++round) {
    expect_in_child([&] {
      const Device device(first_device());
      const Buffer<cl_int> result(1);
      const Kernel kernel(program_from_source(answer_source(1)), "answer");
      kernel.set({result});
      static std::atomic<int> finished = 0;
      const auto count = [](cl_event, cl_int, void*) { ++finished; };
      std::thread([&] {
        while (true) {
          for (int i = 0; i < 20; ++i) clSetEventCallback(kernel.enqueue(1, {}), CL_COMPLETE, count, nullptr);
          clFinish(device.queue);
        }
      }).detach();
      std::thread([&] {
        for (int value = 100 * round;; ++value) try_build(answer_source(value));
      }).detach();
      while (finished < 30) std::this_thread::yield();
      std::exit(0);
    });
  }
}

TEST_F(Guest, ExitFromACallback) {
  expect_end_of_child(W_EXITCODE(7, 0), [] {
    const Device device(first_device());
    const Event gate(clCreateUserEvent(device.context, Checked()));
    check(clSetEventCallback(gate, CL_COMPLETE, [](cl_event, cl_int, void*) { std::exit(7); }, nullptr));
    EXPECT_EQ(answer(1), 1);
    check(clSetUserEventStatus(gate, CL_COMPLETE));
    pause();
  });
}

TEST_F(Guest, CallbackThatThrowsOrEndsItsThread) {
  expect_in_child([] {
    const Device device(first_device());
    static std::promise<void> last;
    using Callback = void (*)(cl_event, cl_int, void*);
    const Event gate(clCreateUserEvent(device.context, Checked()));
    for (const Callback callback :
         std::initializer_list<Callback>{[](cl_event, cl_int, void*) { throw Error("this is expected"); },
                                         [](cl_event, cl_int, void*) { pthread_exit(nullptr); },
                                         [](cl_event, cl_int, void*) { last.set_value(); }}) {
      check(clSetEventCallback(gate, CL_COMPLETE, callback, nullptr));
    }
    check(clSetUserEventStatus(gate, CL_COMPLETE));
    last.get_future().wait();

    const auto complain = [](auto...) { throw Error("this is expected"); };
    const Handle context(clCreateContext(nullptr, 1, &device.id, complain, nullptr, Checked()));
    check(clSetContextDestructorCallback(context, complain, nullptr));
    EXPECT_EQ(clGetContextInfo(context, 0, 0, nullptr, nullptr), CL_INVALID_VALUE);
  });
}

// Static objects of applications release their handles, and finish their queues, after main().
TEST_F(Guest, CallsFromExitHandlersWork) {
  expect_in_child([] {
    std::atexit([] { _exit(answer(2) == 2 ? 0 : 1); });
    const Device device(first_device());
    answer(1);
    std::exit(2);
  });
}

TEST_F(Guest, DlcloseWithWorkInFlight) {
  expect_in_child([&] {
    setenv("OCL_ICD_VENDORS", folder.c_str(), 1);  // Or the loader would hold the library too.
    const DirectDriver direct;
    const cl_icd_dispatch& driver = direct.calls();
    cl_device_id id = nullptr;
    check(driver.clGetDeviceIDs(direct.platform(), CL_DEVICE_TYPE_GPU, 1, &id, nullptr));
    cl_context context = driver.clCreateContext(nullptr, 1, &id, nullptr, nullptr, Checked());
    cl_command_queue queue = driver.clCreateCommandQueue(context, id, 0, Checked());
    constexpr size_t kBytes = 1 << 20;
    cl_mem buffer = driver.clCreateBuffer(context, 0, kBytes, nullptr, Checked());
    cl_event fill = nullptr;
    check(driver.clEnqueueFillBuffer(queue, buffer, "x", 1, 0, kBytes, 0, nullptr, &fill));
    static std::promise<void> closed;
    static std::promise<cl_int> status;
    const auto report = [](cl_event, cl_int code, void*) {
      if (gettid() != getpid()) closed.get_future().wait();
      status.set_value(code);
    };
    check(driver.clSetEventCallback(fill, CL_COMPLETE, report, nullptr));
    EXPECT_EQ(dlclose(direct.library), 0);
    closed.set_value();
    EXPECT_EQ(status.get_future().get(), CL_COMPLETE);
  });
}

TEST_F(Guest, HostThatReapsEveryChild) {
  expect_in_child([] {
    static std::atomic<int> reaped = 0;
    handle(SIGCHLD, [](int) {
      while (waitpid(-1, nullptr, WNOHANG) > 0) ++reaped;
    });
    const Device device(first_device());
    EXPECT_EQ(answer(1), 1);
    kill(compiler(), SIGKILL);
    while (reaped == 0) usleep(1000);
    EXPECT_EQ(answer(2), 2);
    check(clUnloadPlatformCompiler(device.platform));
    EXPECT_EQ(answer(3), 3);
  });
}

TEST_F(Guest, HostsOwnChildrenAreLeftToIt) {
  expect_in_child([] {
    const pid_t child = fork();
    if (child == 0) _exit(7);
    const Device device(first_device());
    EXPECT_EQ(answer(1), 1);
    check(clUnloadPlatformCompiler(device.platform));
    int status = 0;
    EXPECT_EQ(wait(&status), child);
    EXPECT_EQ(status, W_EXITCODE(7, 0));
    EXPECT_EQ(wait(nullptr), -1) << "the compiler is left over";
  });
}

}  // namespace
}  // namespace cruller::harness
