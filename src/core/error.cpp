#include "src/core/error.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "src/drm/forks.hpp"

namespace cruller::core {

void fail(cl_int code, std::string_view reason) { throw Error(code, std::string(reason)); }

Failure current_failure(cl_int no_memory) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return {error.code(), error.what()};
  } catch (const std::bad_alloc&) {
    return {CL_OUT_OF_HOST_MEMORY, "out of memory"};
  } catch (const std::system_error& error) {
    return {error.code() == std::errc::not_enough_memory ? no_memory : CL_OUT_OF_RESOURCES, error.what()};
  } catch (const std::exception& error) {
    return {CL_OUT_OF_RESOURCES, error.what()};
  } catch (...) {
    return {CL_OUT_OF_RESOURCES, "a callback threw an exception"};
  }
}

const Debug& debug() {
  return drm::made_once([] {
    Debug parsed;
    const char* variable = std::getenv("CRULLER_DEBUG");
    const std::string_view words = variable ? variable : "";
    words.copy(parsed.words, sizeof parsed.words - 1);
    for (size_t start = 0, end = 0; start < words.size(); start = end + 1) {
      end = std::min(words.find(',', start), words.size());
      const std::string_view word = words.substr(start, end - start);
      parsed.errors |= word == "errors";
      parsed.batch |= word == "batch";
      parsed.cache |= word == "cache";
      parsed.launches |= word == "launches";
    }
    return parsed;
  });
}

void log(std::string_view message) noexcept {
  std::fprintf(stderr, "cruller: %.*s\n", static_cast<int>(message.size()), message.data());
}

}  // namespace cruller::core
