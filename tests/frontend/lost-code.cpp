// Tensor code that cannot be recovered is named, and its file is not called complete.
// RUN: rm -rf %t && split-file --leading-lines %s %t && cd %t && touch .trainlint.yaml
// RUN: %trainlint --format=json . 2> %t.err | FileCheck %s --check-prefix=JSON
// RUN: FileCheck %s < %t.err
// JSON: "status": "partial"
//--- main.cpp
#include <torch/torch.h>

int main() {
  auto loss = torch::ones({});
  const float value = 1 2 loss.item<float>();  // CHECK: main.cpp:[[@LINE]]
}
