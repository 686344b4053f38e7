#pragma once

#include <string>
#include <string_view>

namespace trainlint::probe {

/// Returns other text unchanged.
std::string demangled(const std::string& symbol);

/// "void ns::Net<float>::run(int) const" becomes "ns::Net::run".
std::string bare_function_name(std::string_view signature);

}  // namespace trainlint::probe
