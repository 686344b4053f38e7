#pragma once

#include <llvm/Support/JSON.h>

#include "analyzer/report/report.h"

namespace trainlint::report {

llvm::json::Object to_json(const Report& report);

}  // namespace trainlint::report
