#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace trainlint::project {

/// A hashed name. A collision only makes one file more get parsed.
using Symbol = uint32_t;

struct Include {
  std::string spelling;
  bool is_angled = false;
  uint32_t offset = 0;  ///< Of the spelling's first byte.
  /// The project's macros that must be defined for it to be read, as `#ifdef USE_TORCH` asks.
  std::vector<Symbol> required_macros;
};

/// Something that another file may define: a function, an extern variable or a subclass.
struct Declaration {
  Symbol key = 0;         ///< As it appears in FileSummary::definitions.
  Symbol name = 0;        ///< The word by which code uses it.
  Symbol owner = 0;       ///< Its class, or 0.
  bool is_class = false;  ///< What other files define are its subclasses.
};

/// A function that is defined as `X::name`. It is a free one if X is a namespace.
struct QualifiedFunction {
  Symbol qualifier = 0;
  Symbol key_if_free = 0;
};

/// What a file's tokens tell, whatever macros are defined.
struct FileSummary {
  std::vector<Include> includes;
  std::vector<Declaration> declarations;
  std::vector<Symbol> definitions;  ///< Sorted; those that other files can see.
  std::vector<QualifiedFunction> qualified_functions;
  std::vector<Symbol> subclasses;  ///< The keys of the classes that it derives from.
  std::vector<Symbol> uses;        ///< Sorted.
  std::vector<Symbol> macros;      ///< Sorted; those that it defines.
  uint32_t size = 0;
  bool uses_torch = false;  ///< It includes LibTorch, or spells torch::, at:: or c10::.
  bool has_main = false;
  std::string error;  ///< Why it could not be read.
};

Symbol symbol(std::string_view word);

FileSummary summarize(std::string_view source);

/// Whether an #include's spelling names one of LibTorch's headers.
bool is_torch_header(std::string_view spelling);

}  // namespace trainlint::project
