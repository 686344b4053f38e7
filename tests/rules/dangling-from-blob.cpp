// RUN: %check{dangling-from-blob}
//--- a_library.cpp
#include <torch/torch.h>
using torch::Tensor;
std::vector<float> measure() { return std::vector<float>(8); }

Tensor returned() {
  float row[8] = {};
  return torch::from_blob(row, {8}).to(torch::kFloat).unsqueeze(0);  // CHECK: a_library.cpp:[[@LINE]]:{{.*}} error: {{.*}}returned
}
Tensor of_temporary() { return torch::from_blob(measure().data(), {8}); }  // CHECK: a_library.cpp:[[@LINE]]:{{.*}} error:
Tensor of_copy(std::vector<float> row) { return torch::from_blob(&row[0], {8}); }
Tensor of_reference(std::vector<float>& row) { return torch::from_blob(row.data(), {8}); }
Tensor converted() {
  std::vector<int> row(8);
  return torch::from_blob(row.data(), {8}, torch::kInt).to(torch::kLong);
}
Tensor computed() {
  std::vector<float> row(8);
  auto tensor = torch::from_blob(row.data(), {8});
  tensor = tensor * 2;
  return tensor;
}
Tensor uploaded() {
  std::vector<float> row(8);
  return torch::from_blob(row.data(), {8}).to(torch::kCUDA);
}
Tensor maybe_uploaded(const std::string& device) {
  std::vector<float> row(8);
  return torch::from_blob(row.data(), {8}).to(torch::Device(device));  // CHECK: a_library.cpp:[[@LINE]]:{{.*}} error:
}
Tensor with_deleter() {
  auto* row = new std::vector<float>(8);
  return torch::from_blob(row->data(), {8}, [row](void*) { delete row; });
}
Tensor of_static() {
  static std::vector<float> row(8);
  return torch::from_blob(row.data(), {8});
}
struct Cache {
  void fill() {
    std::vector<float> row(8);
    shown = torch::from_blob(row.data(), {8});  // CHECK: a_library.cpp:[[@LINE]]:{{.*}} error: {{.*}}stored
  }
  void fill_and_keep() {
    std::vector<float> row(8);
    shown = torch::from_blob(row.data(), {8});
    kept = std::move(row);
  }
  Tensor shown;
  std::vector<float> kept;
};
void in_local_object() {
  std::vector<float> row(8);
  Cache cache;
  cache.shown = torch::from_blob(row.data(), {8});
}
//--- b_program.cpp
#include <torch/torch.h>
struct Rows : torch::data::Dataset<Rows> {
  torch::data::Example<> get(size_t) override {
    std::vector<float> row(8);
    return {torch::from_blob(row.data(), {8}), torch::zeros({})};  // CHECK: b_program.cpp:[[@LINE]]:{{.*}} error:
  }
  c10::optional<size_t> size() const override { return 8; }
};

int main(int argc, char**) {
  auto loader = torch::data::make_data_loader(Rows(), 4);
  std::vector<torch::Tensor> rows;
  std::vector<float> lasting(8);
  auto fine = torch::from_blob(lasting.data(), {8});
  for (int i = 0; i < 4; ++i) {
    std::vector<float> row(8);
    rows.push_back(torch::from_blob(row.data(), {8}));  // CHECK: b_program.cpp:[[@LINE]]:{{.*}} error: {{.*}}used after
    if (argc > 2) return 1;
    fine += torch::from_blob(row.data(), {8});
  }
  std::cout << torch::stack(rows) << fine;
}
//--- c_numbers.cpp
#include <torch/torch.h>
torch::Tensor label_of(int64_t label) { return torch::from_blob(&label, {1}, torch::kLong); }  // CHECK: c_numbers.cpp:[[@LINE]]:{{.*}} error:
torch::data::Example<> example(int index) {
  float value = index;
  return {torch::ones({4}), torch::from_blob(&value, {1})};  // CHECK: c_numbers.cpp:[[@LINE]]:{{.*}} error:
}
torch::Tensor copied(float value) { return torch::from_blob(&value, {1}).clone(); }
torch::Tensor of_the_callers(float& value) { return torch::from_blob(&value, {1}); }
torch::Tensor lasting() {
  static float value = 0;
  return torch::from_blob(&value, {1});
}
float captured(float value) {
  const auto wrap = [&] { return torch::from_blob(&value, {1}); };
  return wrap().item<float>();
}
