#pragma once

#include <optional>
#include <vector>

#include "analyzer/pipeline/lint.h"
#include "analyzer/project/root.h"
#include "analyzer/project/source_tree.h"

namespace trainlint::fix {

struct Project {
  project::Root root;
  project::SourceTree tree;
};

/// All files of the projects that a request touches, with those that the analysis has no use for.
/// They are listed once, when first asked for.
class Projects {
 public:
  explicit Projects(const pipeline::Request& request);
  const std::vector<Project>& all();

 private:
  project::RootRequest request_;
  std::vector<project::SourceTree::Link> named_links_;  ///< They may lie outside any project.
  std::optional<std::vector<Project>> all_;
};

}  // namespace trainlint::fix
