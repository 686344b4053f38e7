#include "analyzer/report/rule_pages.h"

#include <initializer_list>
#include <utility>

namespace trainlint::report {

std::string_view rule_page(std::string_view rule) {
  const std::initializer_list<std::pair<std::string_view, std::string_view>> pages{
#include "rule_pages.inc"
  };
  for (const auto& [name, page] : pages) {
    if (name == rule) return page;
  }
  return {};
}

}  // namespace trainlint::report
