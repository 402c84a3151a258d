// Hardware rules, and what happens when one is broken.
//
// A rule is a constant beside the code that checks it. Breaking it throws a Fault; each layer on the way out
// adds what it knows (the lane, the instruction, the group, the command), and the run ends with the report.
#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>

namespace cruller::sim {

// The exit status of a run that broke a rule.
inline constexpr int kFaultStatus = 86;

struct Rule {
  std::string_view name;    // "slm-not-reserved".
  std::string_view source;  // The manual or the driver that states it.
  // Some driver breaks it on silicon and gets away with it, so it holds only under --strict.
  bool advisory = false;

  // Throws a Fault unless the condition holds or the rule is not enforced.
  void require(bool holds, std::string_view otherwise) const;
};

class Fault : public std::exception {
 public:
  Fault(const Rule& rule, std::string_view detail);

  // Adds the line "label: text" to the report.
  Fault& add(std::string_view label, std::string_view text);

  [[nodiscard]] const Rule& rule() const { return rule_; }
  // The report: several lines.
  [[nodiscard]] const char* what() const noexcept override { return report_->c_str(); }

 private:
  Rule rule_;
  std::shared_ptr<std::string> report_;  // Shared, so that copying the exception cannot throw.
};

// Whether advisory rules hold in this process. They do not until this is called.
void enforce_advisory_rules(bool enforce);
bool enforced(const Rule& rule);

// Throws a Fault if the rule is enforced. Where it never is advisory, just throw.
void violate(const Rule& rule, std::string_view detail);

inline void Rule::require(bool holds, std::string_view otherwise) const {
  if (!holds) violate(*this, otherwise);
}

}  // namespace cruller::sim
