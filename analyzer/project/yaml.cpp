#include "analyzer/project/yaml.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/YAMLParser.h>

#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace trainlint::project {
namespace {
namespace yaml = llvm::yaml;

class Converter {
 public:
  explicit Converter(const std::string& name) : name_(name) {
    sources_.setDiagHandler(
        [](const llvm::SMDiagnostic& error, void* self) {
          static_cast<Converter*>(self)->fail(error.getLineNo(), error.getMessage().str());
        },
        this);
  }

  YamlNode read(const std::string& text) {
    yaml::Stream stream(text, sources_, /*ShowColors=*/false);
    auto document = stream.begin();
    YamlNode root = convert(document->getRoot(), 0);
    throw_if_failed();
    if (++document != stream.end()) {
      const YamlNode second = convert(document->getRoot(), 0);
      if (second.kind != YamlNode::Kind::kNothing) fail(second.line, "expected only one document");
    }
    throw_if_failed();
    return root;
  }

 private:
  void fail(unsigned line, const std::string& message) {
    if (error_.empty()) error_ = fmt::format("{}:{}: not valid YAML: {}", name_, line, message);
  }
  void throw_if_failed() const {
    if (!error_.empty()) throw Error("{}", error_);
  }

  YamlNode convert(yaml::Node* node, unsigned depth) {
    constexpr unsigned kMaxDepth = 16;
    throw_if_failed();
    if (node == nullptr || llvm::isa<yaml::NullNode>(node)) return {};
    const auto* alias = llvm::dyn_cast<yaml::AliasNode>(node);
    const llvm::SMLoc start = alias != nullptr
                                  ? llvm::SMLoc::getFromPointer(alias->getName().begin())
                                  : node->getSourceRange().Start;
    YamlNode result;
    if (sources_.FindBufferContainingLoc(start) != 0) result.line = sources_.FindLineNumber(start);
    if (depth > kMaxDepth) fail(result.line, "nested too deeply");
    if (auto* scalar = llvm::dyn_cast<yaml::ScalarNode>(node)) {
      llvm::SmallString<64> storage;
      result.text = scalar->getValue(storage);
      const bool is_null = scalar->getRawValue() == "~" || scalar->getRawValue() == "null";
      if (!is_null) result.kind = YamlNode::Kind::kText;
    } else if (auto* block = llvm::dyn_cast<yaml::BlockScalarNode>(node)) {
      result.kind = YamlNode::Kind::kText;
      result.text = block->getValue().trim();
    } else if (auto* list = llvm::dyn_cast<yaml::SequenceNode>(node)) {
      result.kind = YamlNode::Kind::kList;
      for (yaml::Node& item : *list) result.items.push_back(convert(&item, depth + 1));
    } else if (auto* map = llvm::dyn_cast<yaml::MappingNode>(node)) {
      result.kind = YamlNode::Kind::kMap;
      for (yaml::KeyValueNode& entry : *map) {
        result.items.push_back(convert(entry.getKey(), depth + 1));
        result.items.push_back(convert(entry.getValue(), depth + 1));
      }
    } else {
      fail(result.line, "put a pattern that starts with '*' in quotes");
    }
    return result;
  }

  const std::string& name_;
  llvm::SourceMgr sources_;
  std::string error_;
};

}  // namespace

YamlNode parse_yaml(std::string_view text, const std::string& name) {
  // LLVM wants UTF-8 even in comments, and counts lines by LF alone.
  std::string plain;
  for (const std::string_view line : text::lines(text)) plain += text::valid_utf8(line) + "\n";
  return Converter(name).read(plain);
}

}  // namespace trainlint::project
