#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/analysis/facts/facts.h"
#include "rules/finding.h"
#include "rules/fixes/remedies_header.h"
#include "rules/fixes/source_text.h"
#include "rules/fixes/syntax.h"

namespace trainlint::rules::fixes {

/// Thrown to abandon a fix. It says why, as the end of "not fixed, because ...".
struct Withheld : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Abandons the fix for a reason that lies at `site`.
[[noreturn]] void withhold(std::string_view reason, const Site& site);

/// A whole statement, with its semicolon.
struct Statement {
  Site site;
  const ir::Node* block = nullptr;  ///< Null for a body without braces.
  uint32_t begin = 0;
  uint32_t end = 0;
};

/// Abandons the fix if the site has a node.
inline void withhold_at(std::string_view reason, const Site& site) {
  if (site.node != nullptr) withhold(reason, site);
}

/// Collects the edits of one fix, laid out like the code round them. Each method withholds the fix
/// where its site is in a macro or was not understood.
class Editor {
 public:
  Editor(const analysis::Facts& facts, analysis::HostCode& host_code, Sources& sources,
         bool is_safe)
      : facts_(&facts), host_code_(&host_code), sources_(&sources), fix_{.is_safe = is_safe} {}

  [[nodiscard]] const analysis::Facts& facts() const { return *facts_; }
  [[nodiscard]] analysis::HostCode& host_code() const { return *host_code_; }
  const SourceText& source(const Site& site) { return sources_->of(file_of(site)); }

  void describe(std::string title, Changes changes) {
    fix_.title = std::move(title);
    fix_.changes = changes;
  }
  /// For a fix that is safe as a rule, but not here.
  void mark_unsafe() { fix_.is_safe = false; }
  /// The edits that follow need this header.
  void include(std::string_view header) { header_ = header; }
  /// Accepts a node that was read from its tokens, for edits that need only its extent and names.
  void accept_recovered(const Site& site) { accepted_.push_back(site.node); }
  /// With its edits in order.
  Fix finish() &&;

  std::string text_of(const Site& site);
  /// The object of a method call as it is written, parentheses included.
  std::string object_of(const Site& call);
  /// `wanted`, or a variant of it, that the site's function does not use yet.
  std::string new_name(const Site& site, const std::string& wanted);

  void replace(const Site& site, uint32_t begin, uint32_t end, std::string text);
  void replace(const Site& site, std::string text);
  /// Replaces the name of a called function, with its namespaces, or of a method.
  void rename(const Site& call, std::string name);
  /// Leaves a method call's object.
  void drop_call(const Site& call);
  void wrap(const Site& site, std::string before, std::string after);

  /// The statement that evaluates the site, once.
  Statement statement_of(const Site& site);
  /// Adds statements before and after it; either may be empty.
  void surround(const Statement& statement, const std::string& before, const std::string& after);
  void remove(const Statement& statement);

 private:
  void require_editable(const Site& site);
  void require_understood(const Site& site);
  uint32_t dot_of(const Site& call);
  bool is_braced(const Site& block);
  uint32_t end_of(const Site& statement);
  void insert_before(const Statement& statement, const std::string& code);
  void insert_after(const Statement& statement, const std::string& code);

  const analysis::Facts* facts_;
  analysis::HostCode* host_code_;
  Sources* sources_;
  std::string header_;
  std::vector<const ir::Node*> accepted_;
  Fix fix_;
};

}  // namespace trainlint::rules::fixes
