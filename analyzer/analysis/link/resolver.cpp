#include "analyzer/analysis/link/resolver.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

#include <algorithm>

namespace trainlint::analysis {
namespace {

/// The folders that two files share, then how few more lead to `file`.
std::pair<int, int> nearness(const std::string& file, const std::string& origin) {
  const auto fork = std::ranges::mismatch(file, origin).in1;
  return {std::count(file.begin(), fork, '/'), -std::count(fork, file.end(), '/')};
}

bool accepts(const ir::Function& function, size_t argument_count) {
  const auto required = static_cast<size_t>(llvm::count_if(
      function.parameters, [](const ir::Node& parameter) { return parameter.children.empty(); }));
  return argument_count >= required && argument_count <= function.parameters.size();
}

}  // namespace

std::optional<Resolver::Rank> Resolver::rank(const ir::Unit& candidate, const ir::Unit& from) {
  const auto [entry, is_new] = ranks_.try_emplace({&candidate, &from});
  const bool in_other_program = &candidate != &entry_ && &candidate != &from &&
                                symbols_.has_main(candidate) && symbols_.has_main(entry_);
  if (is_new && !in_other_program) {
    const auto [shared, further] = nearness(candidate.files[0], entry_.files[0]);
    entry->second = Rank{&candidate == &from,
                         &candidate == &entry_,
                         symbols_.share_a_target(candidate, entry_),
                         shared,
                         nearness(candidate.files[0], from.files[0]).first,
                         further};
  }
  return entry->second;
}

template <typename Ref, typename Score>
Ref Resolver::best_of(llvm::ArrayRef<Ref> candidates, const ir::Unit& from, const Score& score) {
  Ref best;
  std::pair<int, Rank> best_key;
  bool is_tie = false;
  for (const Ref& candidate : candidates) {
    const std::optional<Rank> place = rank(*candidate.unit, from);
    const std::optional<int> fit = place ? score(candidate) : std::nullopt;
    if (!place || !fit) continue;
    const std::pair key(*fit, *place);
    if (!best || key > best_key) {
      best = candidate;
      best_key = key;
      is_tie = false;
    } else if (key == best_key && candidate.unit != best.unit && !candidate.same_source(best)) {
      is_tie = true;
    }
  }
  if (is_tie || !best) return {};
  lookups_.units.insert(best.unit);
  return best;
}

FunctionRef Resolver::function(std::string_view name, const Wanted& wanted) {
  constexpr int kExact = 1000;
  const auto score = [&](FunctionRef candidate) -> std::optional<int> {
    if (candidate->is_file_local && candidate.unit != wanted.from) return std::nullopt;
    if (!wanted.signature.empty() && candidate->signature == wanted.signature) return kExact;
    // A template may end in a parameter pack, and a definition with errors loses its defaults.
    const bool fits = accepts(*candidate.entity, wanted.argument_count);
    const bool has_room = wanted.argument_count < candidate->parameters.size();
    if (!fits && !has_room && !candidate->is_pattern) return std::nullopt;
    return (fits ? 0 : -kExact) + (wanted.fit ? wanted.fit(candidate) : 0);
  };
  const FunctionRef found = best_of(symbols_.functions(noted(name)), *wanted.from, score);
  if (found || name.find('<') == std::string_view::npos) return found;
  return best_of(symbols_.functions(noted(without_template_arguments(name))), *wanted.from, score);
}

const Resolver::BySignature& Resolver::by_signature(std::string_view name) {
  const auto [entry, is_new] = by_signature_.try_emplace(name);
  if (!is_new) return entry->second;
  for (const FunctionRef function : symbols_.functions(noted(name))) {
    entry->second[function->signature].push_back(function);
  }
  return entry->second;
}

llvm::SmallVector<FunctionRef, 2> Resolver::overloads(std::string_view name,
                                                      std::string_view signature,
                                                      const ir::Unit& from) {
  const BySignature& candidates = by_signature(name);
  if (candidates.empty() && name.find('<') != std::string_view::npos) {
    const std::string pattern = without_template_arguments(name);
    if (pattern != name) return overloads(pattern, {}, from);
  }
  const auto choose = [&](llvm::ArrayRef<FunctionRef> copies) {
    const auto [entry, is_new] = chosen_copies_.try_emplace({copies.data(), &from});
    const auto is_visible = [&](FunctionRef copy) {
      return !copy->is_file_local || copy.unit == &from ? std::optional(0) : std::nullopt;
    };
    if (is_new) entry->second = best_of(copies, from, is_visible);
    return entry->second;
  };
  if (const auto* exact = candidates.find(signature); exact != candidates.end()) {
    if (const FunctionRef chosen = choose(exact->second)) return {chosen};
  }
  llvm::SmallVector<FunctionRef, 2> found;
  for (const std::vector<FunctionRef>& copies : llvm::make_second_range(candidates)) {
    if (const FunctionRef chosen = choose(copies)) found.push_back(chosen);
  }
  return found;
}

FunctionRef Resolver::method(ClassRef record, std::string_view name, const Wanted& wanted) {
  // The class's own unit sees its file-local methods, which the caller's may not.
  Wanted from_class = wanted;
  from_class.from = record.unit;
  for (const ClassRef owner : lineage(record)) {
    const std::string qualified = owner->name + "::" + std::string(name);
    if (const FunctionRef found = function(qualified, from_class)) return found;
  }
  return {};
}

FunctionRef Resolver::destructor(ClassRef record) {
  const auto [entry, is_new] = destructors_.try_emplace(record.entity);
  if (is_new) entry->second = function(record->name + "::(destructor)", {.from = record.unit});
  return entry->second;
}

ClassRef Resolver::record(std::string_view name, const ir::Unit& from) {
  const auto [entry, is_new] = records_[&from].try_emplace(name);
  if (!is_new) return entry->second;
  const auto any = [](ClassRef) { return std::optional(0); };
  entry->second = best_of(symbols_.classes(noted(name)), from, any);
  if (!entry->second) {
    entry->second = best_of(symbols_.classes(noted(without_template_arguments(name))), from, any);
  }
  return entry->second;
}

GlobalRef Resolver::global(std::string_view name, const ir::Unit& from) {
  const auto [entry, is_new] = globals_[&from].try_emplace(name);
  const auto any = [](GlobalRef) { return std::optional(0); };
  if (is_new) entry->second = best_of(symbols_.globals(noted(name)), from, any);
  return entry->second;
}

std::vector<ClassRef> Resolver::bases(ClassRef record) {
  std::vector<ClassRef> found;
  for (const ir::TypeId id : record->bases) {
    const ir::Type& base = record.unit->types[id];
    const ClassRef resolved = base.is_library ? ClassRef{} : this->record(base.name, *record.unit);
    if (resolved && resolved.entity != record.entity) found.push_back(resolved);
  }
  return found;
}

const std::vector<ClassRef>& Resolver::lineage(ClassRef record) {
  std::vector<ClassRef>& line = lineages_[record.entity];
  if (!line.empty()) return line;
  line.push_back(record);
  for (size_t next = 0; next < line.size(); ++next) {
    for (const ClassRef base : bases(line[next])) {
      const auto is_same = [&](ClassRef known) { return known.entity == base.entity; };
      if (llvm::none_of(line, is_same)) line.push_back(base);
    }
  }
  return line;
}

ClassRef Resolver::ancestor(ClassRef record, std::string_view name) {
  for (const ClassRef owner : lineage(record)) {
    const std::string_view own = owner->name;
    if (own == name || (own.ends_with('>') && without_template_arguments(own) == name))
      return owner;
  }
  return {};
}

const std::vector<ClassRef>& Resolver::family(std::string_view name, const ir::Unit& from) {
  const ClassRef named = record(name, from);
  std::vector<ClassRef>& found = families_[&from][name];
  if (!named || !found.empty()) return found;
  std::vector<ClassRef> open = {named};
  llvm::StringSet<> seen;
  while (!open.empty()) {
    const ClassRef next = found.emplace_back(open.back());
    open.pop_back();
    for (const ClassRef child : symbols_.direct_subclasses(noted(next->name))) {
      if (!seen.insert(child->name).second) continue;
      if (const ClassRef resolved = record(child->name, from)) open.push_back(resolved);
    }
  }
  return found;
}

std::vector<ClassRef> Resolver::concrete_classes(std::string_view name, const ir::Unit& from,
                                                 bool with_subclasses) {
  const ClassRef named = record(name, from);
  if (!named) return {};
  if (!named->is_abstract && !with_subclasses) return {named};
  std::vector<ClassRef> found = family(name, from);
  // An override whose parameter's header is missing leaves its class looking abstract.
  std::erase_if(found, [&](ClassRef member) {
    return member->is_abstract && !symbols_.direct_subclasses(member->name).empty();
  });
  return found.empty() ? std::vector{named} : found;
}

}  // namespace trainlint::analysis
