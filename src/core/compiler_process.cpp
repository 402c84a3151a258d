#include "src/core/compiler_process.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <system_error>

#include "cruller/wire.hpp"

namespace cruller::core {
namespace {

constexpr size_t kMaxLastWordsBytes = 4096;

void check(int error, const std::string& what) {
  if (error != 0) throw std::system_error(error, std::generic_category(), what);
}

// Found as the library loads: its path may be relative to a folder that the application later leaves.
const char* const kLibraryPath = [] {
  Dl_info library{};
  return dladdr(&kMaxLastWordsBytes, &library) != 0 ? realpath(library.dli_fname, nullptr) : nullptr;
}();

std::string compiler_path() {
  const std::string library = kLibraryPath ? kLibraryPath : "";
  return library.substr(0, library.rfind('/') + 1) + CRULLER_LIBRARY_TO_BINDIR "/cruller-cc";
}

// What the application preloads, another LLVM perhaps, has no business in the compiler.
std::vector<char*> compiler_environment() {
  std::vector<char*> variables;
  for (char** variable = environ; variable && *variable; ++variable) {
    if (!std::string_view(*variable).starts_with("LD_PRELOAD=")) variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  return variables;
}

// Above the standard three, which the application may have closed.
drm::Descriptor own(int number) {
  check(number < 0 ? errno : 0, "cannot open a descriptor for the compiler");
  drm::Descriptor descriptor(number);
  return number > STDERR_FILENO ? std::move(descriptor)
                                : own(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

// The child gets none of the application's descriptors, signal settings or terminal signals.
pid_t spawn(std::string path, int input, int output) {
  std::vector<char*> environment = compiler_environment();
  std::string serve = "--serve";
  char* const arguments[] = {path.data(), serve.data(), nullptr};

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  pid_t pid = 0;
  const int error = posix_spawn(&pid, path.c_str(), &files, &attributes, arguments, environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  check(error, "cannot start " + path);
  return pid;
}

}  // namespace

CompilerProcess::CompilerProcess() : output_(own(memfd_create("cruller-cc", MFD_CLOEXEC))) {
  int ends[2] = {-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  const drm::Descriptor theirs = own(ends[1]);
  socket_ = own(ends[0]);
  pid_ = spawn(compiler_path(), theirs.get(), output_.get());
  pidfd_ = drm::Descriptor(static_cast<int>(syscall(SYS_pidfd_open, pid_, 0)));
}

std::optional<CompileReply> CompilerProcess::ask(const CompileRequest& request) const {
  return send_request(socket_.get(), request) ? receive_reply(socket_.get()) : std::nullopt;
}

std::string CompilerProcess::explain_death() {
  const siginfo_t end_state = end();
  if (end_state.si_code == CLD_EXITED && end_state.si_status == 0)
    return "error: cruller-cc is not of the driver's build; restart the application after an upgrade\n";
  std::string how;
  if (end_state.si_code == CLD_EXITED) how = fmt::format(" with status {}", end_state.si_status);
  if (end_state.si_code == CLD_KILLED || end_state.si_code == CLD_DUMPED)
    how = fmt::format(" by signal {}", end_state.si_status);
  std::string last_words(kMaxLastWordsBytes, '\0');
  last_words.resize(std::max<ssize_t>(pread(output_.get(), last_words.data(), last_words.size(), 0), 0));
  return fmt::format("error: the compiler crashed: its process ended{}\n{}", how, last_words);
}

// The application may have reaped it already. With a pidfd, its number cannot be mistaken for a new child's.
siginfo_t CompilerProcess::end() {
  siginfo_t state{};
  if (pid_ == 0 || forks_ != drm::fork_count()) return state;
  shutdown(socket_.get(), SHUT_RDWR);
  while (waitid(pidfd_ ? P_PIDFD : P_PID, pidfd_ ? pidfd_.get() : pid_, &state, WEXITED) != 0 &&
         errno == EINTR) {
  }
  pid_ = 0;
  return state;
}

}  // namespace cruller::core
