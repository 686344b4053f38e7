#include "analyzer/project/compile_flags.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/Allocator.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/StringSaver.h>

#include <array>

#include "analyzer/support/files.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/text.h"

namespace trainlint::project {
namespace {

enum class Meaning : uint8_t {
  kQuoteFolder,
  kIncludeFolder,
  kSystemFolder,
  kForcedInclude,
  kDefine,
  kUndefine,
  kStandard,
  kResponseFile,
  kForwarded,  ///< A comma-separated list of further arguments.
  kSkipped,    ///< Listed so that its value is not mistaken for a flag.
};

struct Option {
  std::string_view spelling;
  Meaning meaning;
};

// Where one spelling starts with another, the longer comes first.
constexpr auto kOptions = std::to_array<Option>({
    {"-iquote", Meaning::kQuoteFolder},
    {"-I", Meaning::kIncludeFolder},
    {"--include-path", Meaning::kIncludeFolder},
    {"--include-directory", Meaning::kIncludeFolder},
    {"-isystem", Meaning::kSystemFolder},
    {"-idirafter", Meaning::kSystemFolder},
    {"--system-include", Meaning::kSystemFolder},
    {"-external:I", Meaning::kSystemFolder},
    {"-imsvc", Meaning::kSystemFolder},
    {"-include-pch", Meaning::kSkipped},
    {"-include", Meaning::kForcedInclude},
    {"--include", Meaning::kForcedInclude},
    {"--pre-include", Meaning::kForcedInclude},
    {"-imacros", Meaning::kForcedInclude},
    {"-FI", Meaning::kForcedInclude},
    {"-D", Meaning::kDefine},
    {"--define-macro", Meaning::kDefine},
    {"-U", Meaning::kUndefine},
    {"--undefine-macro", Meaning::kUndefine},
    {"-std", Meaning::kStandard},
    {"--std", Meaning::kStandard},
    {"@", Meaning::kResponseFile},
    {"--options-file", Meaning::kResponseFile},
    {"-optf", Meaning::kResponseFile},
    {"-Xcompiler", Meaning::kForwarded},
    {"--compiler-options", Meaning::kForwarded},
    {"-Wp,", Meaning::kForwarded},
    {"-Xlinker", Meaning::kSkipped},
    {"-Xptxas", Meaning::kSkipped},
});

/// nvcc reads "-DA,B=2" as two macros. A comma after a backslash or within quotes separates
/// nothing.
std::vector<std::string> nvcc_list(llvm::StringRef list) {
  std::vector<std::string> items(1);
  bool is_quoted = false;
  while (!list.empty()) {
    if (list.consume_front("\\,")) {
      items.back() += ',';
    } else if (!is_quoted && list.consume_front(",")) {
      items.emplace_back();
    } else {
      is_quoted = is_quoted != (list.front() == '"');
      items.back() += list.front();
      list = list.drop_front();
    }
  }
  return items;
}

class FlagReader {
 public:
  FlagReader(CompileFlags& flags, const std::string& folder) : flags_(flags), folder_(folder) {}

  /// Forwarded arguments are the host compiler's.
  void read(std::vector<std::string> arguments, bool is_forwarded = false) {
    std::erase(arguments, "-Xclang");
    for (size_t at = 0; at < arguments.size(); ++at) {
      std::string argument = arguments[at];
      const llvm::StringRef program = paths::name(argument);
      is_cl_ = is_cl_ || program == "cl" || program.ends_with_insensitive("cl.exe") ||
               program.starts_with("clang-cl");
      is_nvcc_ = is_nvcc_ || program == "nvcc" || program.ends_with_insensitive("nvcc.exe");
      if (is_cl_ && argument.starts_with('/') && !paths::exists(argument)) argument[0] = '-';
      const auto* option = std::ranges::find_if(
          kOptions, [&](const Option& known) { return argument.starts_with(known.spelling); });
      if (option == kOptions.end() || argument.starts_with("-stdlib")) continue;
      llvm::StringRef value = llvm::StringRef(argument).drop_front(option->spelling.size());
      if (value.empty() && at + 1 < arguments.size()) value = arguments[++at];
      value.consume_front("=");
      const bool is_list = is_nvcc_ && !is_forwarded && option->meaning != Meaning::kForwarded;
      for (const std::string& item : is_list ? nvcc_list(value) : std::vector{value.str()}) {
        if (!item.empty()) apply(option->meaning, item);
      }
    }
  }

  std::vector<std::string> unread_files() && { return std::move(unread_files_); }

 private:
  void add_path(std::vector<std::string>& list, llvm::StringRef path) const {
    const std::string real = paths::real(paths::join(folder_, path));
    if (!llvm::is_contained(list, real)) list.push_back(real);
  }

  /// Anything but a name could carry code into the precompiled header that all projects share.
  void define(llvm::StringRef definition) {
    const auto [name, value] = definition.split('=');
    const auto is_plain = [](char c) {
      return llvm::isAlnum(c) || llvm::StringRef("_(,. )").contains(c);
    };
    const bool is_name = !name.empty() && llvm::all_of(name, is_plain) &&
                         name.split('(').first.find_first_of(",. )") == llvm::StringRef::npos;
    if (is_name) flags_.macros[name.str()] = definition.contains('=') ? value.str() : "1";
  }

  void read_nested(const std::string& command, bool is_forwarded = false) {
    // Response files may name each other.
    constexpr unsigned kMostNested = 64;
    if (++nested_ <= kMostNested) read(split_command(command), is_forwarded);
  }

  void read_response_file(const std::string& path) {
    const FileContents file = read_source(path);
    if (!file.error.empty()) unread_files_.push_back(path);
    read_nested(std::string(text::without_bom(file.text)));
  }

  void apply(Meaning meaning, llvm::StringRef value) {
    switch (meaning) {
      case Meaning::kQuoteFolder:
        add_path(flags_.quote_folders, value);
        break;
      case Meaning::kIncludeFolder:
        add_path(flags_.include_folders, value);
        break;
      case Meaning::kSystemFolder:
        add_path(flags_.system_folders, value);
        break;
      case Meaning::kForcedInclude: {
        const std::string path = paths::join(folder_, value);
        flags_.forced_includes.push_back(paths::exists(path) ? paths::real(path) : value.str());
        break;
      }
      case Meaning::kDefine:
        define(value);
        break;
      case Meaning::kUndefine:
        flags_.macros.erase(value.str());
        break;
      case Meaning::kStandard:
        flags_.declare_standard(standard_named(value.rsplit('+').second));
        break;
      case Meaning::kResponseFile:
        read_response_file(paths::join(folder_, value));
        break;
      case Meaning::kForwarded:
        read_nested(llvm::join(llvm::split(value, ','), " "), /*is_forwarded=*/true);
        break;
      case Meaning::kSkipped:
        break;
    }
  }

  CompileFlags& flags_;
  const std::string& folder_;
  std::vector<std::string> unread_files_;
  unsigned nested_ = 0;
  bool is_cl_ = false;
  bool is_nvcc_ = false;
};

}  // namespace

std::vector<std::string> CompileFlags::add(const std::vector<std::string>& arguments,
                                           const std::string& folder) {
  FlagReader reader(*this, folder);
  reader.read(arguments);
  return std::move(reader).unread_files();
}

void CompileFlags::declare_standard(unsigned year) {
  declared_standard = year;
  standard = std::max(year, kOldestStandard);
}

std::vector<std::string> CompileFlags::arguments() const {
  std::vector<std::string> all{"-std=gnu++" + std::to_string(standard)};
  const auto add_each = [&](const char* option, const std::vector<std::string>& values) {
    for (const std::string& value : values) all.insert(all.end(), {option, value});
  };
  add_each("-iquote", quote_folders);
  add_each("-I", include_folders);
  add_each("-isystem", system_folders);
  add_each("-include", forced_includes);
  for (const auto& [name, value] : macros) {
    all.push_back(std::string("-D").append(name).append("=").append(value));
  }
  return all;
}

std::vector<std::string> split_command(const std::string& command) {
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::SmallVector<const char*> words;
  llvm::cl::TokenizeGNUCommandLine(command, saver, words);
  return {words.begin(), words.end()};
}

unsigned standard_named(std::string_view year) {
  return llvm::StringSwitch<unsigned>(year)
      .Cases({"98", "03"}, 3)
      .Cases({"11", "0x"}, 11)
      .Cases({"14", "1y"}, 14)
      .Cases({"17", "1z"}, 17)
      .Cases({"20", "2a"}, 20)
      .Cases({"23", "2b", "latest"}, 23)
      .Cases({"26", "2c"}, 26)
      .Default(0);
}

}  // namespace trainlint::project
