#pragma once

#include <set>
#include <vector>

#include "rules/fixes/loop_statements.h"

namespace trainlint::rules::fixes {

/// Which statements of a loop can run a few steps late, and still compute and print the same.
class LatePlan {
 public:
  LatePlan(Editor& editor, const Statement& loop, std::vector<Piece> pieces);

  /// Adds the piece and all that must stay in order with it. Throws Withheld, and stays as it was,
  /// if one of those cannot wait.
  void put_off(size_t piece);

  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }
  [[nodiscard]] bool is_late(size_t piece) const { return late_.contains(piece); }
  /// Whether the late code must have run before this piece does.
  [[nodiscard]] bool needs_catching_up(size_t piece) const;
  /// A declaration of a number that is only read back. Each user can repeat it for itself.
  [[nodiscard]] bool is_repeatable(size_t piece) const;
  /// Stretches of neighbouring late statements, each of which becomes one lambda.
  [[nodiscard]] std::vector<std::vector<size_t>> runs() const;
  /// The variables that the piece names, and whose values must be kept for it.
  [[nodiscard]] std::vector<const ir::Node*> copied_by(size_t piece) const;
  [[nodiscard]] bool names(size_t piece, const ir::Node& declaration) const;

 private:
  /// What a piece's text names outside the expressions that are fetched.
  struct Names {
    std::vector<const ir::Node*> locals;
    std::vector<const ir::Node*> written;
  };

  [[nodiscard]] Site site_of(size_t piece) const {
    return moved_to(loop_.site, *pieces_[piece].node);
  }
  [[nodiscard]] bool is_written(const ir::Node& local, bool by_late_code) const;
  [[nodiscard]] const ir::Node* declaration_in_loop(const ir::Node& local) const;
  [[nodiscard]] bool may_be_view(const ir::Node& local) const;
  [[nodiscard]] bool conflict(size_t late, size_t other) const;
  void require_variables_to_last() const;

  Editor* editor_;
  Statement loop_;
  std::vector<Piece> pieces_;
  std::vector<Names> names_;
  std::set<size_t> late_;
};

}  // namespace trainlint::rules::fixes
