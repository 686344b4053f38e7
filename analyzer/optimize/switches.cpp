#include "analyzer/optimize/switches.h"

#include <fmt/format.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <functional>
#include <set>
#include <span>
#include <vector>

#include "analyzer/report/include_lines.h"
#include "analyzer/support/text.h"

namespace trainlint::optimize {
namespace {

constexpr std::string_view kAuthorMark = "/* trainlint trial: ";

/// In the trial, each file that was edited holds this. Two programs may link the same files.
std::string prelude() {
  return fmt::format(
      R"(// A trial of 'trainlint optimize'. If that was killed, run it again to get this file back.
#ifndef TRAINLINT_TRIAL_SWITCHES
#define TRAINLINT_TRIAL_SWITCHES
#include <stdio.h>
#include <stdlib.h>
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
inline bool trainlint_trial_on(unsigned long change) {{
  static const char* const text = getenv("{}");
  static const unsigned long on = text ? strtoul(text, nullptr, 10) : 0;
  return (on & change) != 0;
}}
inline bool trainlint_trial_note(int site) {{
  const char* const path = getenv("{}");
  FILE* const file = path ? fopen(path, "a") : nullptr;
  return file && fprintf(file, "%d\n", site) > 0 && fclose(file) == 0;
}}
template <int site> inline bool trainlint_trial_at() {{
  static const bool is_noted = trainlint_trial_note(site);
  return is_noted;
}}
#endif)",
      kChangesVariable, kSitesVariable);
}

std::string signed_by(ChangeSet author, const std::string& text) {
  if (author == 0) return text;
  return fmt::format("\n{0}{1} */\n{2}\n{0}0 */\n", kAuthorMark, author, text);
}

std::string is_on(ChangeSet change) { return fmt::format("trainlint_trial_on({}U)", change); }

/// The name that an expression starts with, without its namespaces.
llvm::StringRef head_of(llvm::StringRef expression) {
  const llvm::StringRef name =
      expression.take_while([](char c) { return llvm::isAlnum(c) || c == '_' || c == ':'; });
  return name.substr(name.rfind(':') + 1);
}

/// Whether `?:` can be expected to keep the type of both. It would slice an object of a subclass.
bool look_alike(llvm::StringRef one, llvm::StringRef other) {
  const auto is_odd = [](llvm::StringRef text) {
    return text.starts_with("{") || text.starts_with("[");
  };
  const auto constructs = [](llvm::StringRef text) {
    return !head_of(text).empty() && llvm::isUpper(head_of(text).front());
  };
  return one == other ||
         (!is_odd(one) && !is_odd(other) && one.count("item") == other.count("item") &&
          (head_of(one) == head_of(other) || (!constructs(one) && !constructs(other))));
}

/// A slot, as one group of changes fills it.
struct Item {
  Slot slot;
  const Statement* statement = nullptr;        ///< Null for a gap.
  const Alternatives* alternatives = nullptr;  ///< Null if nothing changes it.
  Filling original;

  [[nodiscard]] ChangeSet changes() const {
    return alternatives != nullptr ? alternatives->changes : 0;
  }

  [[nodiscard]] const Filling& filling(ChangeSet on) const {
    if (alternatives == nullptr) return original;
    const auto found = alternatives->fillings.find(on & changes());
    return found != alternatives->fillings.end() ? found->second : original;
  }

  [[nodiscard]] ChangeSet author(ChangeSet on) const {
    return &filling(on) == &original ? 0 : on & changes();
  }

  /// The sets of changes that can still be on.
  [[nodiscard]] std::vector<ChangeSet> cases(Assumption assumed) const {
    std::vector<ChangeSet> sets = subsets_of(changes() & ~assumed.known);
    sets.push_back(0);
    for (ChangeSet& set : sets) set |= assumed.on;
    return sets;
  }

  /// A change that `part` of the filling still depends on, or none.
  template <typename Part>
  [[nodiscard]] ChangeSet open_change(Assumption assumed, const Part& part) const {
    for (const ChangeSet change : members_of(changes() & ~assumed.known)) {
      const auto differs = [&](ChangeSet on) {
        return part(filling(on)) != part(filling(on ^ change));
      };
      if (llvm::any_of(cases(assumed), differs)) return change;
    }
    return 0;
  }
  [[nodiscard]] ChangeSet open_change(Assumption assumed) const {
    return open_change(assumed, std::identity());
  }
};

class Writer {
 public:
  Writer(const Trial::File& file, Assumption settled, ChangeSet wide)
      : file_(file), settled_(settled), wide_(wide) {}

  SwitchedFile run() && {
    std::string text = write(parse_statements(file_.original), settled_);
    const Edit start = report::insert_includes("", text, {prelude()});
    return {text.insert(start.begin, start.text), stuck_};
  }

 private:
  [[nodiscard]] std::string original(size_t begin, size_t end) const {
    return file_.original.substr(begin, end - begin);
  }

  [[nodiscard]] std::vector<Item> items_of(const Block& block) const {
    std::vector<Item> items;
    for (size_t index = 0; index <= block.statements.size(); ++index) {
      const Slot gap = gap_in(block, index);
      items.push_back({.slot = gap, .original = {original(gap.begin, gap.end)}});
      for (const auto& entry : llvm::make_range(file_.slots.equal_range(gap))) {
        items.push_back({.slot = gap, .alternatives = &entry.second, .original = {""}});
      }
      if (index == block.statements.size()) break;
      const Statement& statement = block.statements[index];
      const auto changed = file_.slots.find(slot_of(statement));
      items.push_back({slot_of(statement), &statement,
                       changed != file_.slots.end() ? &changed->second : nullptr,
                       filling_of(statement, file_.original)});
    }
    return items;
  }

  std::string write(const Block& block, Assumption assumed) {
    const std::vector<Item> items = items_of(block);
    if (block.runs) return write_code(items, block, assumed);
    std::string text;
    std::set<std::string> added;
    for (const Item& item : items) {
      if (item.statement == nullptr && item.alternatives != nullptr) {
        text += additions(item, assumed, added);
      } else {
        stuck_ |= item.open_change(assumed);
        text += as_assumed(item, assumed);
      }
    }
    return text;
  }

  /// An #include, a member or a helper does no harm while its change is off.
  static std::string additions(const Item& gap, Assumption assumed, std::set<std::string>& added) {
    std::string text;
    for (const ChangeSet on : gap.cases(assumed)) {
      const std::string& all = gap.filling(on).front();
      for (const Statement& statement : parse_statements(all).statements) {
        const std::string one = all.substr(statement.begin, statement.end - statement.begin);
        if (added.insert(one).second) text += "\n" + one + "\n";
      }
    }
    return text;
  }

  std::string write_code(std::span<const Item> items, const Block& block, Assumption assumed) {
    std::string text;
    for (; !items.empty(); items = items.subspan(1)) {
      const Item& item = items.front();
      if ((item.changes() & ~settled_.known) != 0) {
        text += fmt::format("trainlint_trial_at<{}>(); ", item.alternatives->site);
      }
      const ChangeSet change = item.open_change(assumed);
      if (change == 0) {
        text += as_assumed(item, assumed);
      } else if (!declares(item, assumed)) {
        text += as_branches(item, assumed);
      } else if (has_switchable_initializers(item, assumed)) {
        text += with_switched_initializers(item, assumed);
      } else if (can_be_enclosed(
                     original(item.slot.is_gap ? item.slot.end : item.slot.begin, block.end))) {
        return text + fmt::format("if ({}) {{\n{}\n}} else {{\n{}\n}}\n", is_on(change),
                                  write_code(items, block, assumed.with(change, true)),
                                  write_code(items, block, assumed.with(change, false)));
      } else {
        stuck_ |= change;
      }
    }
    return text;
  }

  std::string as_assumed(const Item& item, Assumption assumed) {
    std::string text;
    for (const auto& [index, part] : llvm::enumerate(item.filling(assumed.on))) {
      if (index > 0) text += write(item.statement->blocks[index - 1], assumed);
      text += signed_by(item.author(assumed.on), part);
    }
    return text;
  }

  std::string as_branches(const Item& item, Assumption assumed) {
    const ChangeSet change = item.open_change(assumed);
    if (change == 0) return as_assumed(item, assumed);
    return fmt::format("if ({}) {{ {}\n}} else {{ {}\n}} ", is_on(change),
                       as_branches(item, assumed.with(change, true)),
                       as_branches(item, assumed.with(change, false)));
  }

  static bool declares(const Item& item, Assumption assumed) {
    return llvm::any_of(item.cases(assumed), [&](ChangeSet on) {
      return may_declare(llvm::join(item.filling(on), ";"));
    });
  }

  static std::vector<std::string> pieces_of(const Filling& filling) {
    return filling.size() == 1 ? cut_at_initializers(filling.front()) : std::vector<std::string>();
  }

  [[nodiscard]] bool has_switchable_initializers(const Item& item, Assumption assumed) const {
    if ((item.changes() & wide_ & ~assumed.known) != 0) return false;
    const std::vector<std::string> model = pieces_of(item.filling(assumed.on));
    return !model.empty() && llvm::all_of(item.cases(assumed), [&](ChangeSet on) {
      const std::vector<std::string> pieces = pieces_of(item.filling(on));
      return pieces.size() == model.size() &&
             llvm::all_of(llvm::seq(pieces.size()), [&](size_t index) {
               return index % 2 == 0 ? pieces[index] == model[index]
                                     : look_alike(pieces[index], model[index]);
             });
    });
  }

  static std::string choice_of(const Item& item, size_t index, Assumption assumed) {
    const auto piece = [&](const Filling& filling) { return pieces_of(filling)[index]; };
    const ChangeSet change = item.open_change(assumed, piece);
    if (change == 0)
      return signed_by(item.author(assumed.on), piece(item.filling(assumed.on))) + "\n";
    // Compilers blame the '?' or the ':' for two types that do not match.
    return fmt::format("({}({}){}({}))", signed_by(change, is_on(change) + " ?"),
                       choice_of(item, index, assumed.with(change, true)), signed_by(change, ":"),
                       choice_of(item, index, assumed.with(change, false)));
  }

  static std::string with_switched_initializers(const Item& item, Assumption assumed) {
    std::string text;
    for (const size_t index : llvm::seq(pieces_of(item.filling(assumed.on)).size())) {
      text += choice_of(item, index, assumed);
    }
    return text;
  }

  const Trial::File& file_;
  Assumption settled_;
  ChangeSet wide_;
  ChangeSet stuck_ = 0;
};

}  // namespace

SwitchedFile with_switches(const Trial::File& file, Assumption settled, ChangeSet wide) {
  return Writer(file, settled, wide).run();
}

ChangeSet marked_author(std::string_view text, size_t line) {
  ChangeSet author = 0;
  const std::vector<std::string_view> lines = text::lines(text);
  for (llvm::StringRef earlier : llvm::ArrayRef(lines).take_front(line)) {
    if (earlier.consume_front(kAuthorMark)) earlier.consumeInteger(10, author);
  }
  return author;
}

}  // namespace trainlint::optimize
