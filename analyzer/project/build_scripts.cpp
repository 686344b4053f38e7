#include "analyzer/project/build_scripts.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/support/files.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/text.h"

namespace trainlint::project {
namespace {

using Words = llvm::SmallVector<llvm::StringRef>;

Words split_words(llvm::StringRef text, llvm::StringRef separators) {
  Words words;
  llvm::SplitString(text, words, separators);
  return words;
}

/// Whether a macro's name or a condition asks for an NVIDIA GPU, or for LibTorch where that is
/// optional, as opposed to ruling them out.
bool asks_for_gpu_build(llvm::StringRef text) {
  const std::string upper = text.upper();
  const Words words = split_words(upper, "_ \t\r\n\"${}()");
  const auto has_any = [&](std::initializer_list<llvm::StringRef> wanted) {
    return llvm::any_of(words, [&](auto word) { return llvm::is_contained(wanted, word); });
  };
  const bool asks_for_libtorch =
      has_any({"TORCH", "LIBTORCH", "PYTORCH"}) &&
      has_any({"USE", "WITH", "HAVE", "HAS", "ENABLE", "ENABLED", "FOUND"});
  return (asks_for_libtorch || has_any({"CUDA", "GPU", "CUDNN", "NCCL", "CUDATOOLKIT"})) &&
         !has_any({"NO", "NOT", "WITHOUT", "DISABLE", "DISABLED", "CPU", "HIP", "ROCM", "MPS",
                   "METAL", "OFF", "DEBUG"});
}

/// Adds NAME or NAME=VALUE, unless the script computes it.
void add_macro(Macros& macros, llvm::StringRef definition) {
  const auto [name, value] = definition.split('=');
  const auto is_plain = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  // A leading underscore marks the compiler's own, such as __CUDA_ARCH__.
  if (name.empty() || !llvm::isAlpha(name.front()) || !llvm::all_of(name, is_plain)) return;
  if (name.starts_with("CMAKE_") || value == "0" || !llvm::all_of(value, is_plain)) return;
  macros.try_emplace(name.str(), value.empty() ? "1" : value.str());
}

std::string without_comments(std::string_view script) {
  std::string code;
  for (const std::string_view line : text::lines(script)) {
    code.append(line.substr(0, line.find('#'))).append("\n");
  }
  return code;
}

class CMakeReader {
 public:
  BuildHints read(std::string_view script) && {
    const std::string code = without_comments(script);
    for (llvm::StringRef rest = code; rest.contains('(');) {
      const auto [before, after] = rest.split('(');
      size_t length = 0;
      for (int depth = 1; length < after.size(); ++length) {
        depth += static_cast<int>(after[length] == '(') - static_cast<int>(after[length] == ')');
        if (depth == 0) break;
      }
      run(before.trim().lower(), after.take_front(length));
      rest = after.substr(length + 1);
    }
    return std::move(hints_);
  }

 private:
  void run(const std::string& command, llvm::StringRef arguments) {
    if (command == "if") branch_is_gpu_.push_back(false);
    if (!branch_is_gpu_.empty()) {
      if (command == "if" || command == "elseif")
        branch_is_gpu_.back() = asks_for_gpu_build(arguments);
      if (command == "else") branch_is_gpu_.back() = false;
      if (command == "endif") branch_is_gpu_.pop_back();
    }
    const Words words = split_words(arguments, " \t\n\";");
    read_standard(words);
    const bool is_for_target = command == "target_compile_definitions";
    const bool is_for_folder = command == "add_definitions" || command == "add_compile_definitions";
    const bool takes_flags = command == "set" || command == "list" || command == "string" ||
                             command.ends_with("compile_options");
    for (llvm::StringRef word : llvm::drop_begin(words, is_for_target && !words.empty() ? 1 : 0)) {
      if (llvm::is_contained({"PUBLIC", "PRIVATE", "INTERFACE"}, word)) continue;
      // $<$<BOOL:${USE_CUDA}>:NAME>
      if (word.starts_with("$<")) word = word.rsplit(':').second.rtrim('>');
      const bool is_flag = word.consume_front("-D");
      if (is_for_target || is_for_folder || (is_flag && takes_flags)) define(word, is_for_folder);
    }
  }

  void define(llvm::StringRef definition, bool is_for_folder) {
    const bool in_gpu_branch =
        !branch_is_gpu_.empty() && llvm::all_of(branch_is_gpu_, std::identity());
    if (in_gpu_branch || asks_for_gpu_build(definition.split('=').first)) {
      add_macro(hints_.gpu_macros, definition);
    } else if (is_for_folder && branch_is_gpu_.empty()) {
      add_macro(hints_.folder_macros, definition);
    }
  }

  void read_standard(const Words& words) {
    llvm::StringRef previous;
    for (llvm::StringRef word : words) {
      if (previous.ends_with("CXX_STANDARD") || word.consume_front("cxx_std_") ||
          word.consume_front("-std=c++") || word.consume_front("-std=gnu++")) {
        hints_.standard = std::max(hints_.standard, standard_named(word));
      }
      previous = word;
    }
  }

  BuildHints hints_;
  std::vector<bool> branch_is_gpu_;
};

/// Makefiles, Meson files, Visual Studio projects and the templates of configured headers.
BuildHints read_other(std::string_view script) {
  BuildHints hints;
  for (const llvm::StringRef line : text::lines(script)) {
    const bool lists_macros =
        line.contains("<PreprocessorDefinitions>") || line.contains("cmakedefine");
    if (!lists_macros && line.ltrim().starts_with("#")) continue;
    for (llvm::StringRef word : split_words(line, " \t\"',;<>[]()")) {
      if (word.consume_front("-std=c++") || word.consume_front("-std=gnu++") ||
          word.consume_front("cpp_std=c++")) {
        hints.standard = std::max(hints.standard, standard_named(word));
      } else if ((word.consume_front("-D") || lists_macros) && asks_for_gpu_build(word)) {
        add_macro(hints.gpu_macros, word);
      }
    }
  }
  return hints;
}

}  // namespace

BuildHints read_build_hints(std::string_view path, std::string_view script) {
  const bool is_cmake = path.ends_with("CMakeLists.txt") || path.ends_with(".cmake");
  return is_cmake ? CMakeReader().read(script) : read_other(script);
}

BuildScripts::BuildScripts(const std::vector<std::string>& paths) {
  std::vector<std::string> project_folders;
  for (const std::string& path : paths) {
    if (paths::name(path) == "CMakeLists.txt") project_folders.push_back(paths::parent(path));
  }
  for (const std::string& path : paths) {
    // A module or a header template serves the project above it.
    std::string folder = paths::parent(path);
    if (path.ends_with(".cmake") || path.ends_with(".in")) {
      const std::vector<std::string> above = paths::ancestors(folder);
      const auto project = std::ranges::find_first_of(above, project_folders);
      if (project != above.end()) folder = *project;
    }
    BuildHints hints = read_build_hints(path, text::without_bom(read_source(path).text));
    // Whether a module is included at all is not known.
    if (path.ends_with(".cmake")) hints.folder_macros.clear();
    by_folder_[folder].push_back(std::move(hints));
  }
}

CompileFlags BuildScripts::flags_for(std::string_view source) const {
  CompileFlags flags;
  // Where scripts disagree on a macro's value, the nearest wins.
  for (const std::string& folder : paths::ancestors(paths::parent(source))) {
    const auto scripts = by_folder_.find(folder);
    if (scripts == by_folder_.end()) continue;
    for (const BuildHints& hints : scripts->second) {
      flags.macros.insert(hints.gpu_macros.begin(), hints.gpu_macros.end());
      flags.macros.insert(hints.folder_macros.begin(), hints.folder_macros.end());
      flags.declare_standard(std::max(flags.declared_standard, hints.standard));
    }
  }
  return flags;
}

}  // namespace trainlint::project
