#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "utests/harness/opencl.hpp"

namespace cruller::harness {

// A new folder, which goes with all that it holds. Its name starts with `stem`.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::string& stem)
      : path_(std::filesystem::temp_directory_path() / (stem + ".XXXXXX")) {
    if (mkdtemp(path_.data()) == nullptr) throw Error("Cannot make " + path_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace cruller::harness
