#include "sim/fault.hpp"

#include <fmt/core.h>

#include <atomic>

namespace cruller::sim {
namespace {

std::atomic<bool> advisory_rules_hold = false;

}  // namespace

Fault::Fault(const Rule& rule, std::string_view detail)
    : rule_(rule),
      report_(std::make_shared<std::string>(fmt::format(
          "{} rule broken: {}\n  {}\n", rule.advisory ? "advisory" : "hardware", rule.name, detail))) {
  add("source", rule.source);
}

Fault& Fault::add(std::string_view label, std::string_view text) {
  *report_ += fmt::format("  {}: {}\n", label, text);
  return *this;
}

void enforce_advisory_rules(bool enforce) { advisory_rules_hold = enforce; }

bool enforced(const Rule& rule) { return !rule.advisory || advisory_rules_hold; }

void violate(const Rule& rule, std::string_view detail) {
  if (enforced(rule)) throw Fault(rule, detail);
}

}  // namespace cruller::sim
