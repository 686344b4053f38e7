#include "analyzer/frontend/recovery/lost_code.h"

#include <llvm/ADT/StringSwitch.h>

namespace trainlint::frontend {

std::vector<size_t> find_tensor_calls(const Tokens& tokens) {
  std::vector<size_t> found;
  for (size_t i = 1; i < tokens.size(); ++i) {
    const bool telling =
        llvm::StringSwitch<bool>(tokens[i].text)
            .Cases({"item", "cpu", "cuda", "to", "forward", "backward", "step", "zero_grad"}, true)
            .Default(false);
    if (!telling || tokens[i].kind != TokenKind::kIdentifier) continue;
    const size_t before = tokens.is(i - 1, "template") ? i - 2 : i - 1;
    const size_t arguments = tokens.is(i + 1, "<") ? tokens.after_template_arguments(i + 1) : i + 1;
    if ((tokens.is(before, ".") || tokens.is(before, "->")) && tokens.is(arguments, "(")) {
      found.push_back(i);
    }
  }
  return found;
}

}  // namespace trainlint::frontend
