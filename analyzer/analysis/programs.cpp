#include "analyzer/analysis/programs.h"

#include <llvm/Support/BuryPointer.h>

#include "analyzer/analysis/interpret/interpreter.h"

namespace trainlint::analysis {

Lookups analyze_program(const Symbols& symbols, const EntryPoint& entry,
                        llvm::function_ref<void(const Facts&, HostCode&)> consume) {
  Resolver resolver(symbols, *entry.function.unit);
  HostCode host_code(resolver);
  auto run = std::make_unique<Run>(Run{.entry = entry, .libtorch = symbols.input().libtorch});
  auto interpreter = std::make_unique<Interpreter>(resolver, host_code, *run);
  interpreter->run_program();
  consume(Facts(*run), host_code);
  // Freeing these would add an eighth to the time.
  llvm::BuryPointer(std::move(interpreter));
  llvm::BuryPointer(std::move(run));
  return std::move(resolver).take_lookups();
}

}  // namespace trainlint::analysis
