#include "analyzer/project/hidden_training.h"

#include <gtest/gtest.h>

namespace trainlint::project {
namespace {

/// The preprocessor read `read` and skipped `skipped`.
std::string condition(const std::string& skipped, const std::string& read = "") {
  return find_hidden_training(read + skipped, read.size()).value_or(HiddenTraining{}).condition;
}

TEST(HiddenTraining, IsAnyFormOfTheCall) {
  for (const std::string call :
       {"l.backward()", "l->backward()", "torch::autograd::backward({l})"}) {
    EXPECT_EQ(condition("#if A > 0  // new\n" + call + ";\n#endif"), "#if A > 0") << call;
  }
  EXPECT_EQ(condition("#if A\n// l.backward()\nint backward = a > backward;\n#endif"), "");
}

TEST(HiddenTraining, IsNoCodeThatWasCommentedOut) {
  for (const std::string start :
       {"#if 0 // old", "# if /* old */ (0)", "#if false", "#if A\n#if 0"}) {
    EXPECT_EQ(condition(start + "\nl.backward();\n#endif"), "") << start;
  }
  EXPECT_EQ(condition("#else\nl.backward();\n#endif", "#if A\n#elif 1\n"), "");
  EXPECT_EQ(condition("#if 0\n#elif A\nl.backward();\n#endif"), "#if 0 ... #elif A");
}

TEST(HiddenTraining, IsAnElseOnlyIfNoBranchBeforeItTrains) {
  const std::string skipped = "#else\nl.backward();\n#endif";
  EXPECT_EQ(condition(skipped, "#ifndef A\ninfer();\n"), "#ifndef A ... #else");
  EXPECT_EQ(condition(skipped, "#if 0\nl.backward();\n#elif A\n"), "#if 0 ... #else");
  EXPECT_EQ(condition(skipped, "#ifndef A\nscaled.backward();\n"), "");
}

TEST(HiddenTraining, IsNoHeaderThatWasReadBefore) {
  EXPECT_EQ(condition("#ifndef A_H  // guard\n#define A_H\nl.backward();\n#endif"), "");
  EXPECT_EQ(condition("#if !defined(A_H)\n#define A_H\nl.backward();\n#endif"), "");
  EXPECT_EQ(condition("#ifndef A\n#define AB\nl.backward();\n#endif"), "#ifndef A");
}

}  // namespace
}  // namespace trainlint::project
