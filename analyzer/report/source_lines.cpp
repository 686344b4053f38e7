#include "analyzer/report/source_lines.h"

#include "analyzer/support/text.h"

namespace trainlint::report {

const SourceLines::File& SourceLines::file(const std::string& path) const {
  std::shared_ptr<File>& file = files_[path];
  if (!file) {
    file = std::make_shared<File>(File{read_source(path, unsaved_).text});
    file->lines = text::lines(file->text);
  }
  return *file;
}

std::string_view SourceLines::line(const std::string& path, uint32_t number) const {
  const std::vector<std::string_view>& lines = file(path).lines;
  return number >= 1 && number <= lines.size() ? lines[number - 1] : std::string_view();
}

}  // namespace trainlint::report
