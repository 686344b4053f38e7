// RUN: %fix{missing-autocast}

// CHECK:      #include "training.h"
// CHECK-NEXT: #include "aid/trainlint_remedies.h"

// CHECK-LABEL: void straight(
// CHECK:      {{^}}    trainlint::Autocast autocast_2;
// CHECK-NEXT: {{^}}    // The comment stays with its statement.
// CHECK-NEXT: auto output = model->forward(features());
// CHECK-NEXT: auto loss = torch::mse_loss(output, features());  // So does this.
// CHECK-NEXT: {{^}}    autocast_2.end();
// CHECK-NEXT: update(optimizer, loss);

// CHECK-LABEL: void in_a_helper(
// CHECK:      trainlint::Autocast autocast;
// CHECK-NEXT: const Tensor loss = loss_of(model);
// CHECK-NEXT: autocast.end();

// Binary cross entropy throws under autocast, and takes no bf16 outside it.
// CHECK-LABEL: void adversarial(
// CHECK: auto fake = trainlint::autocast([&] { return generator->forward(features()); });
// CHECK: score(trainlint::autocast([&] { return critic->forward(fake.detach()); }))
// CHECK: score(trainlint::autocast([&] { return critic->forward(fake); }))

// CHECK-LABEL: void product_after_the_loss(
// CHECK: trainlint::autocast([&] { return model->forward(features()); });

// CHECK-LABEL: void reads_a_pointer(
// CHECK-NOT:  trainlint::
// CHECK: missing-autocast was not fixed: {{.*}} reaches a pointer
// CHECK: missing-autocast was not fixed: the code is in a macro
// CHECK: missing-autocast was not fixed: {{.*}} recurrent layers in fp16
// CHECK: missing-autocast was not fixed: 'index_add' may reject bf16
// CHECK: missing-autocast was not fixed: {{.*}} a structured binding
// CHECK: fixed 4 findings

//--- main.cpp
#include "training.h"

void straight() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  for (int autocast = 0; autocast < 3; ++autocast) {
    // The comment stays with its statement.
    auto output = model->forward(features());
    auto loss = torch::mse_loss(output, features());  // So does this.
    update(optimizer, loss);
    std::cout << output.argmax(1).sum().item<int64_t>();
  }
}

Tensor loss_of(nn::Linear& model) { return model->forward(features()).square().mean(); }

void in_a_helper() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  for (int step = 0; step < 3; ++step) {
    const Tensor loss = loss_of(model);
    update(optimizer, loss);
  }
}

Tensor score(const Tensor& logits) {
  return torch::binary_cross_entropy(logits.sigmoid(), torch::ones({4, 1}, best_device()));
}

void adversarial() {
  nn::Linear generator(32, 32), critic(32, 1);
  auto generator_optimizer = prepare(generator), critic_optimizer = prepare(critic);
  for (int step = 0; step < 3; ++step) {
    auto fake = generator->forward(features());
    update(critic_optimizer, score(critic->forward(fake.detach())));
    update(generator_optimizer, score(critic->forward(fake)));
  }
}

void product_after_the_loss() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  for (int step = 0; step < 3; ++step) {
    auto output = model->forward(features());
    auto loss = output.square().mean();
    update(optimizer, loss);
    std::cout << output.detach().mm(features().t()).sum().item<float>();
  }
}

void reads_a_pointer() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  for (int step = 0; step < 3; ++step) {
    auto output = model->forward(features());
    update(optimizer, output.mean());
    std::cout << *output.detach().cpu().data_ptr<float>();
  }
}

#define STEP(model) update(optimizer, model->forward(features()).mean())
void in_a_macro() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  for (int step = 0; step < 3; ++step) STEP(model);
}

void recurrent() {
  nn::GRU model(32, 32);
  auto optimizer = prepare(model);
  for (int step = 0; step < 3; ++step) {
    update(optimizer, std::get<0>(model->forward(features().unsqueeze(0))).mean());
  }
}

struct GatheringImpl : nn::Module {
  nn::Linear layer = register_module("layer", nn::Linear(32, 32));
  Tensor forward(const Tensor& x) {
    return x.index_add(0, torch::arange(4, x.device()), layer(x));
  }
};
TORCH_MODULE(Gathering);

void mixes_dtypes() {
  Gathering model;
  auto optimizer = prepare(model);
  for (int step = 0; step < 3; ++step) update(optimizer, model->forward(features()).mean());
}

void unpacks_its_batch() {
  nn::Linear model(32, 1);
  auto optimizer = prepare(model);
  for (int step = 0; step < 3; ++step) {
    const auto [input, weight] = std::pair(features(), 2.0);
    update(optimizer, score(model(input)) * weight);
  }
}

int main() {
  straight(), in_a_helper(), adversarial(), product_after_the_loss();
  reads_a_pointer(), in_a_macro(), recurrent(), mixes_dtypes(), unpacks_its_batch();
}
