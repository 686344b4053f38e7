#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "rules/finding.h"

namespace trainlint::fix {

/// A finding that has a fix.
struct Candidate {
  std::string id;  ///< See report::FixIds. Other fixes do not change it.
  Finding finding;
  bool is_follow_on = false;  ///< Only another fix made it possible, or necessary.
};

/// Says which fixes to make.
using Choice = std::function<bool(const Candidate&)>;

Choice safe_fixes();
Choice all_fixes();
/// These, and the follow-on fixes that they call for.
Choice fixes_with_ids(std::set<std::string> ids);

/// Fixes whose edits do not get in each other's way, so that one round can make them all.
class Batch {
 public:
  /// Leaves out a fix that clashes with an earlier one. The candidate must outlive the batch.
  void offer(const Candidate& candidate);

  [[nodiscard]] const std::vector<const Candidate*>& members() const { return members_; }
  /// An edit that several fixes need is listed once.
  [[nodiscard]] std::vector<Edit> edits() const;

 private:
  std::vector<const Candidate*> members_;
};

}  // namespace trainlint::fix
