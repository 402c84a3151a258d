#include "sim/i915/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cstring>

#include "sim/fault.hpp"
#include "sim/i915/token.hpp"
#include "sim/system_files.hpp"

namespace cruller::sim::i915 {
namespace {

constexpr mode_t kHeapMode = S_IFREG | S_ISVTX | 0660;

bool may_be_node(int descriptor, struct stat& status) {
  return plain_status(descriptor, "", status) && status.st_mode == kNodeMode;
}

// Programs may change their environment, so it is read as the library loads.
const char* folder() {
  static const char* const path =
      getenv(kFolderVariable) != nullptr ? strdup(getenv(kFolderVariable)) : nullptr;
  return path;
}
[[gnu::constructor]] void remember_folder() { folder(); }

class Process {
 public:
  Process() {
    for (const auto& [name, minor] : kDeviceNodes) {
      struct stat status{};
      if (folder() != nullptr &&
          plain_status(AT_FDCWD, fmt::format("{}/dev/dri/{}", folder(), name).c_str(), status)) {
        inodes_[{status.st_dev, status.st_ino}].minor = minor;
      }
    }
  }

  struct Entry {
    unsigned minor = 0;
    File* file = nullptr;  // Null for a stand-in.
  };

  std::optional<Entry> find(const struct stat& status) {
    const std::lock_guard lock(mutex_);
    const auto found = inodes_.find({status.st_dev, status.st_ino});
    return found == inodes_.end() ? std::nullopt : std::optional(found->second);
  }

  int open(unsigned minor, int flags) {
    Node& shared = node();
    require(!shared.engine.settings().inject.no_permission, EACCES);
    const int descriptor = open_token("i915", kNodeMode, flags);
    struct stat status{};
    plain_status(descriptor, "", status);
    const std::lock_guard lock(mutex_);
    inodes_[{status.st_dev, status.st_ino}] = {minor, &files_.emplace_back(shared)};
    return descriptor;
  }

  [[nodiscard]] Node* existing_node() const { return node_; }

  Node& node() {
    std::call_once(node_made_, [&] {
      const Settings settings = Settings::load(folder());
      enforce_advisory_rules(settings.strict);
      node_ = new Node{Engine(settings, folder() + std::string(kReportsFile))};
    });
    return *node_;
  }

 private:
  std::mutex mutex_;
  std::map<Inode, Entry> inodes_;
  std::deque<File> files_;
  std::once_flag node_made_;
  std::atomic<Node*> node_ = nullptr;
};

// Never destroyed: drivers make ioctls from their static destructors.
std::atomic<Process*> current_process = nullptr;

// The engine's threads do not survive a fork, so a child starts afresh.
[[gnu::constructor]] void forget_process_in_children() {
  pthread_atfork(nullptr, nullptr, [] { current_process = nullptr; });
}

Process& process() {
  Process* existing = current_process;
  if (existing != nullptr) return *existing;
  auto created = std::make_unique<Process>();
  return current_process.compare_exchange_strong(existing, created.get()) ? *created.release() : *existing;
}

}  // namespace

RedirectedPath::RedirectedPath(const char* path) : original_(path) {
  if (path == nullptr || path[0] != '/') return;
  const std::string_view text = path;
  if (std::ranges::any_of(kRedirectedPaths,
                          [&](std::string_view prefix) { return text.starts_with(prefix); }) &&
      folder() != nullptr) {
    storage_ = folder() + std::string(text);
  }
}

void hide_folder(char* path) {
  const std::string_view prefix = folder();
  if (std::string_view(path).starts_with(prefix))
    std::memmove(path, path + prefix.size(), strlen(path) - prefix.size() + 1);
}

void disguise(struct stat& status) {
  if (status.st_mode != kNodeMode) return;
  if (const auto entry = process().find(status)) {
    status.st_mode = S_IFCHR | 0666;
    status.st_rdev = makedev(kDrmMajor, entry->minor);
  }
}

int open_if_node(int descriptor, int flags) {
  struct stat status{};
  if (descriptor < 0 || !may_be_node(descriptor, status)) return descriptor;
  const auto entry = process().find(status);
  if (!entry) return descriptor;
  close(descriptor);
  try {
    return process().open(entry->minor, flags);
  } catch (const Error& error) {
    errno = error.number;
  } catch (const std::exception&) {
    errno = ENODEV;
  }
  return -1;
}

File* find_file(int descriptor) {
  struct stat status{};
  if (current_process == nullptr || !may_be_node(descriptor, status)) return nullptr;
  return process().find(status).value_or(Process::Entry{}).file;
}

Node* existing_node() {
  const Process* existing = current_process;
  return existing != nullptr ? existing->existing_node() : nullptr;
}

int open_heap(int flags) {
  try {
    require(folder() != nullptr);
    process().node();
    return open_token("dma_heap", kHeapMode, flags);
  } catch (const std::exception&) {
    errno = ENODEV;
    return -1;
  }
}

bool is_heap(int descriptor) {
  struct stat status{};
  return existing_node() != nullptr && plain_status(descriptor, "", status) && status.st_mode == kHeapMode;
}

void drain_before_exit() {
  if (Node* node = existing_node()) node->engine.wait(node->engine.last_submitted(), std::chrono::seconds(2));
}

}  // namespace cruller::sim::i915
