#pragma once

#include <llvm/Support/JSON.h>

#include <string>

#include "analyzer/report/report.h"

namespace trainlint::report {

llvm::json::Object to_json(const Report& report);

/// Indented, with sorted keys and a last newline.
std::string serialize(const llvm::json::Value& json);

}  // namespace trainlint::report
