#include <fmt/format.h>

#include "analyzer/torch/strictness.h"
#include "rules/fixes/fixes.h"

namespace trainlint::rules::fixes {
namespace {

void require_unneeded(const Facts& facts, const Operation& cast) {
  if (!cast.modes.autocast
          ? cast.input.dtype != cast.result.dtype
          : !torch::is_half(cast.input.dtype) && cast.input.dtype != cast.result.dtype) {
    withhold("on another path the cast converts something else", cast.site);
  }
  if (!cast.modes.autocast) return;
  if (follow_cast(facts, cast).fate == analysis::CastFate::kNeeded) {
    withhold("on another path the cast is needed", cast.site);
  }
  facts.follow(cast, [&](const Operation& user) {
    const bool has_policy = user.policy() != torch::CastPolicy::kNone;
    const bool overwrites_it = user.is_in_place && user.input.origin == cast.result.origin;
    if (torch::rejects_bf16(user.name) || overwrites_it || user.kind == OpKind::kRawAccess ||
        (!user.modes.autocast && user.does(torch::Work::kLayer))) {
      withhold(fmt::format("'{}' needs the copy in full precision", user.name), user.site);
    }
    return !has_policy && user.kind != OpKind::kCast;
  });
}

}  // namespace

void drop_cast(Editor& editor, const Operation& cast) {
  editor.describe("Remove the cast", kUnsafe);
  const Site& site = cast.site;
  const std::string object = editor.object_of(site);
  const llvm::ArrayRef<ir::Node> arguments = arguments_of(*site.node);
  if (arguments.size() != 1 ||
      type_of(moved_to(site, as_written(arguments[0]))).kind != ir::TypeKind::kDtype) {
    withhold("the call may change more than the dtype", site);
  }
  // Autocast leaves doubles alone, so what follows may hold weights in that precision.
  if (cast.result.dtype == torch::Dtype::kDouble) withhold("the cast is to fp64", site);
  for (const Operation& same : editor.facts().run().operations) {
    if (same.site.node == site.node) require_unneeded(editor.facts(), same);
  }
  const ir::Node* statement = site.statement;
  const bool assigns_to_itself = statement != nullptr && statement->kind == ir::Kind::kAssign &&
                                 statement->name == "=" && statement->has(ir::kDiscarded) &&
                                 &as_written(statement->children[1]) == site.node &&
                                 editor.text_of(moved_to(site, statement->children[0])) == object;
  if (assigns_to_itself) {
    editor.remove(editor.statement_of(site));
  } else {
    editor.drop_call(site);
  }
}

}  // namespace trainlint::rules::fixes
