// How an ioctl fails.
#pragma once

#include <cerrno>
#include <exception>

namespace cruller::sim::i915 {

struct Error : std::exception {
  explicit Error(int error_number) : number(error_number) {}
  int number;
};

inline void require(bool holds, int error_number = EINVAL) {
  if (!holds) throw Error(error_number);
}

// What an ioctl that does `action` returns: 0 or an errno.
int errno_of(auto&& action) {
  try {
    action();
    return 0;
  } catch (const Error& error) {
    return error.number;
  } catch (const std::exception&) {
    return ENOMEM;
  }
}

}  // namespace cruller::sim::i915
