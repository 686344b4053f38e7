#include "analyzer/analysis/programs.h"

#include "analyzer/analysis/interpret/interpreter.h"

namespace trainlint::analysis {

Lookups analyze_program(const Symbols& symbols, const EntryPoint& entry,
                        llvm::function_ref<void(const Facts&, HostCode&)> consume) {
  Resolver resolver(symbols, *entry.function.unit);
  HostCode host_code(resolver);
  Run run{.entry = entry, .libtorch = symbols.input().libtorch};
  Interpreter(resolver, host_code, run).run_program();
  consume(Facts(run), host_code);
  return std::move(resolver).take_lookups();
}

}  // namespace trainlint::analysis
