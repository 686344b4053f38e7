#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <vector>

#include "analyzer/analysis/state/run.h"

// Finding one's way in the IR round a site.
namespace trainlint::rules::fixes {

using analysis::Site;

inline const std::string& file_of(const Site& site) { return site.unit->files[site.node->at.file]; }
inline const ir::Type& type_of(const Site& site) { return site.unit->types[site.node->type]; }

/// Another node of the same function.
inline Site moved_to(Site site, const ir::Node& node) {
  site.node = &node;
  return site;
}

/// Without the copies and conversions that the compiler added.
const ir::Node& as_written(const ir::Node& node);

/// The same, also without the `c10::Scalar` that a number in parentheses is converted to.
const ir::Node& number_as_written(const Site& site);

/// A call's arguments, without a method's object.
llvm::ArrayRef<ir::Node> arguments_of(const ir::Node& call);

/// The nodes from the function's body down to the site's; empty for a site outside the body.
std::vector<const ir::Node*> path_to(const Site& site);

/// Whether the text of `inner` is part of that of `outer`.
bool lies_in(const Site& inner, const Site& outer);

/// Whether the operation is written between these offsets of the file, or called from there.
bool runs_between(const analysis::Run& run, const analysis::Operation& operation,
                  const std::string& file, uint32_t begin, uint32_t end);

/// Whether it only names a variable, a member or a constant, so that it may be written twice.
bool is_name(const ir::Node& node);

}  // namespace trainlint::rules::fixes
