#include "analyzer/torch/operators.h"

#include "analyzer/torch/name_table.h"
#include "analyzer/torch/table/rows.h"

namespace trainlint::torch {

std::vector<const Operator*> all_operators() {
  std::vector<const Operator*> all;
  for (const std::span<const Operator> rows :
       {table::arithmetic_rows(), table::linear_algebra_rows(), table::network_rows(),
        table::storage_rows()}) {
    for (const Operator& row : rows) all.push_back(&row);
  }
  return all;
}

const Operator* find_operator(std::string_view name) {
  static const llvm::StringMap<const Operator*> by_name = [] {
    llvm::StringMap<const Operator*> rows;
    for (const Operator* row : all_operators()) rows[row->name] = row;
    return rows;
  }();
  if (const Operator* exact = by_name.lookup(name)) return exact;
  if (is_in_place_form(name)) return find_operator(name.substr(0, name.size() - 1));
  return has_rank_suffix(name) ? by_name.lookup(name.substr(0, name.size() - 2)) : nullptr;
}

const Operator* find_function(std::string_view qualified_name) {
  const std::string_view name = leaf_of(qualified_name);
  if (qualified_name.starts_with("torch::fft::")) return find_operator("fft_" + std::string(name));
  if (qualified_name.starts_with("torch::linalg::")) {
    return find_operator("linalg_" + std::string(name));
  }
  return find_operator(name);
}

}  // namespace trainlint::torch
