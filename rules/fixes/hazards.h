#pragma once

#include <llvm/ADT/StringRef.h>

#include <vector>

#include "rules/fixes/editor.h"

// What a function's text shows and its run does not, since no operation is recorded for it.
namespace trainlint::rules::fixes {

/// The identifiers and keywords between two offsets, without those in comments and literals.
std::vector<llvm::StringRef> words_between(const SourceText& text, uint32_t begin, uint32_t end);

/// The words in this part of a function's body that stand behind an inactive `#if`.
std::vector<llvm::StringRef> hidden_words(const SourceText& text, const ir::Node& body,
                                          const ir::Range& part);

/// Withholds the fix if the site's function names a tensor behind an inactive `#if`. Another build
/// compiles that code, which the analysis has not seen.
void require_no_hidden_tensor_code(Editor& editor, const Site& site);

/// The same for any code behind an inactive `#if`.
void require_no_hidden_code(Editor& editor, const Site& site);

/// Withholds the fix if the code hands this name to a macro that drops it, as a debug build's
/// logging does. In another build that is a use.
void require_no_use_in_idle_macro(Editor& editor, const Site& code, llvm::StringRef name);

/// Withholds a fix that takes a wait out of the step, if the host could then race with the GPU.
void require_no_race(const analysis::Facts& facts, const analysis::BatchLoop& step);

/// The same, and also if a timer is true only because of the wait.
void require_nothing_to_rely_on_waits(const analysis::Facts& facts,
                                      const analysis::BatchLoop& step);

bool holds_tensors(const ir::Unit& unit, const ir::Type& type);

/// The first node of the site's function that passes the test; it has no node if there is none.
Site find_in_function(const Site& site, llvm::function_ref<bool(const Site&)> test);

/// A lambda, a pointer or a reference through which the local variable may also be reached.
Site find_other_name(const Site& variable);

/// Whether the node puts a tensor into a member or a global, or hands its gradient to a hook.
bool lets_tensor_escape(const Site& site);

/// One site in each of the user's functions that hold these operations.
template <typename Operations>
std::vector<Site> functions_of(const Operations& operations) {
  std::vector<Site> sites;
  for (const analysis::Operation& operation : operations) {
    const bool is_new = std::ranges::count(sites, operation.site.function, &Site::function) == 0;
    if (operation.site.function != nullptr && is_new) sites.push_back(operation.site);
  }
  return sites;
}

}  // namespace trainlint::rules::fixes
