#include "src/core/cache.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <memory>
#include <tuple>

#include "cruller/binary.hpp"
#include "src/core/error.hpp"
#include "src/drm/descriptor.hpp"

namespace cruller::core {
namespace {

constexpr uint32_t kDefaultMebibytes = 512;
constexpr size_t kNameLength = 32;

uint64_t cache_capacity() {
  uint32_t mebibytes = kDefaultMebibytes;
  if (const char* text = secure_getenv("CRULLER_CACHE_MB"))
    std::from_chars(text, text + std::strlen(text), mebibytes);
  return uint64_t{mebibytes} << 20;
}

std::string cache_folder() {
  const auto absolute = [](const char* path) { return path && path[0] == '/'; };
  if (const char* base = secure_getenv("XDG_CACHE_HOME"); absolute(base))
    return fmt::format("{}/cruller", base);
  if (const char* home = secure_getenv("HOME"); absolute(home)) return fmt::format("{}/.cache/cruller", home);
  return "";
}

void make_folders(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    mkdir(path.substr(0, end).c_str(), S_IRWXU);
  }
}

// Whoever can write entries can run code on our buffers.
bool is_private(const std::string& folder) {
  struct stat status{};
  return stat(folder.c_str(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::optional<std::string> read_file(const std::string& path) {
  const drm::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  std::string text(status.st_size, '\0');
  if (read(file.get(), text.data(), text.size()) != status.st_size) return std::nullopt;
  return text;
}

// Removes the least recently used entries, and what killed writers left behind, until the rest fit.
void trim(const std::string& folder, uint64_t capacity) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) return;
  std::vector<std::tuple<time_t, long, uint64_t, std::string>> files;
  uint64_t total = 0;
  while (const dirent* entry = readdir(listing.get())) {
    struct stat status{};
    if (std::strspn(entry->d_name, "0123456789abcdef") != kNameLength) continue;
    if (fstatat(dirfd(listing.get()), entry->d_name, &status, 0) != 0) continue;
    files.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size, entry->d_name);
    total += status.st_size;
  }
  if (total <= capacity) return;
  std::ranges::sort(files);
  for (const auto& [seconds, nanoseconds, size, name] : files) {
    unlinkat(dirfd(listing.get()), name.c_str(), 0);
    total -= size;
    if (total <= capacity) return;
  }
}

// A write past this limit raises SIGXFSZ, which ends most programs.
bool may_write(uint64_t bytes) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

void trace(std::string_view what, const std::string& path) {
  if (debug().cache) log(fmt::format("cache {}: {}", what, path));
}

}  // namespace

CacheEntry::CacheEntry(const CompileRequest& request)
    : request_(request), capacity_(cache_capacity()), folder_(capacity_ != 0 ? cache_folder() : "") {
  if (folder_.empty()) return;
  // Most programs include nothing, and are the same in every folder. is_current() minds the others.
  CompileRequest key = request;
  for (Unit& unit : key.units) {
    if (!unit.sealed) unit.working_directory.clear();
  }
  const std::string bytes = encode(key);
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  path_ = fmt::format("{}/{:016x}{:016x}", folder_, hash.high64, hash.low64);
}

bool CacheEntry::is_current(const CompileReply& reply) const {
  if (reply.units.size() != request_.units.size()) return false;
  for (size_t i = 0; i < reply.units.size(); ++i) {
    const Unit& asked = request_.units[i];
    const Unit& stored = reply.units[i];
    if (asked.sealed || (stored.files.empty() && reply.missing_files.empty())) continue;
    if (asked.working_directory != stored.working_directory) return false;
    for (const SourceFile& file : stored.files) {
      if (read_file(file.path) != file.text) return false;
    }
  }
  return std::ranges::none_of(reply.missing_files,
                              [](const std::string& path) { return access(path.c_str(), F_OK) == 0; });
}

std::optional<CompileReply> CacheEntry::load() const {
  if (folder_.empty()) return std::nullopt;
  const std::optional<std::string> bytes = is_private(folder_) ? read_file(path_) : std::nullopt;
  std::optional<CompileReply> reply = bytes ? decode_reply(*bytes) : std::nullopt;
  if (!reply || !is_current(*reply)) {
    trace(reply ? "stale" : bytes ? "corrupt" : "miss", path_);
    return std::nullopt;
  }
  trace("hit", path_);
  utimensat(AT_FDCWD, path_.c_str(), nullptr, 0);
  return reply;
}

// An entry appears whole or not at all, whoever else is writing it.
void CacheEntry::store(const CompileReply& reply) const {
  if (folder_.empty()) return;
  if (!is_private(folder_)) make_folders(folder_);
  const std::string bytes = encode(reply);
  if (!is_private(folder_) || bytes.size() > capacity_ || !may_write(bytes.size()))
    return trace("unusable", folder_);
  std::string temporary = path_ + ".XXXXXX";
  const drm::Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
  if (!file) return trace("unusable", folder_);
  const bool written = write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes);
  if (!written || rename(temporary.c_str(), path_.c_str()) != 0) unlink(temporary.c_str());
  // Listing a full cache takes longer than most builds. So it is listed at random, 16 times on average while
  // the room that the last trim left fills up.
  const uint64_t room = capacity_ / 16;
  if (XXH3_64bits(bytes.data(), bytes.size()) % (room / 16) < bytes.size()) trim(folder_, capacity_ - room);
}

}  // namespace cruller::core
