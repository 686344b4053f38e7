// RUN: %fix{missing-autocast,sync-in-step,conv-not-channels-last}

// A bound that bf16 cannot hold, or a tensor that is saved, keeps bf16 inside the model's call.
// CHECK-LABEL: void clamps_below_one(
// CHECK: trainlint::autocast([&] { return model->forward(features()); })
// CHECK-LABEL: void saves_the_output(
// CHECK: trainlint::autocast([&] { return model->forward(features()); })

// A sum on the device would not round each term, and an exception would skip its read-back.
// CHECK-LABEL: double sums(
// CHECK-NOT: RunningSum
// CHECK: rounds += loss.item<int>();
// CHECK-NOT: RunningSum
// CHECK: throws += loss.item<double>();

// CHECK-DAG: was not fixed: the model keeps a tensor
// CHECK-DAG: was not fixed: code behind an inactive #if uses the tensor 'x'
// CHECK-DAG: was not fixed: a view is written to
// CHECK-DAG: was not fixed: the model looks at a tensor's strides
// CHECK-DAG: was not fixed: a 'goto' may leave the loop
// CHECK-DAG: was not fixed: a macro that is switched off is given 'traces'

//--- main.cpp
#include "training.h"
#define TRACE(value)

void clamps_below_one() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  for (int step = 0; step < 3; ++step) {
    auto output = model->forward(features());
    auto loss = -(1 - output.sigmoid().clamp(1e-7, 1 - 1e-7)).log().mean();
    update(optimizer, loss);
  }
}

void saves_the_output() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  for (int step = 0; step < 3; ++step) {
    auto output = model->forward(features());
    auto loss = output.sum();
    update(optimizer, loss);
    if (step == 2) torch::save(output, "output.pt");
  }
}

struct Convolves : nn::Module {
  nn::Conv2d conv = register_module("conv", nn::Conv2d(3, 64, 3));
};
struct Keeps : Convolves {
  Tensor last;
  Tensor forward(Tensor x) { return last = conv(x); }
};
struct Hides : Convolves {
  Tensor forward(Tensor x) {
    x = conv(x);
#ifdef FLAT
    x = x.view({4, -1});
#endif
    return x;
  }
};
struct Writes : Convolves {
  Tensor forward(Tensor x) {
    x = conv(x);
    x.reshape({4, -1}).mul_(2);
    return x;
  }
};
struct Looks : Convolves {
  Tensor forward(Tensor x) {
    x = conv(x);
    if (!x.is_contiguous()) std::abort();
    return x;
  }
};

void keeps() {
  auto model = std::make_shared<Keeps>();
  auto optimizer = prepare(model);
  for (int step = 0; step < 3; ++step) update(optimizer, model->forward(images()).sum());
}
void hides() {
  auto model = std::make_shared<Hides>();
  auto optimizer = prepare(model);
  for (int step = 0; step < 3; ++step) update(optimizer, model->forward(images()).sum());
}
void writes() {
  auto model = std::make_shared<Writes>();
  auto optimizer = prepare(model);
  for (int step = 0; step < 3; ++step) update(optimizer, model->forward(images()).sum());
}
void looks() {
  auto model = std::make_shared<Looks>();
  auto optimizer = prepare(model);
  for (int step = 0; step < 3; ++step) update(optimizer, model->forward(images()).sum());
}

double sums(bool stop) {
  Tensor loss = features().requires_grad_().sum();
  double jumps = 0, throws = 0, rounds = 0, traces = 0;
  for (int step = 0; step < 3; ++step) {
    loss.backward();
    rounds += loss.item<int>();
  }
  for (int step = 0; step < 3; ++step) {
    loss.backward();
    traces += loss.item<double>();
    TRACE(traces);
  }
  try {
    for (int step = 0; step < 3; ++step) {
      loss.backward();
      throws += loss.item<double>();
    }
  } catch (const std::exception&) {
  }
  for (int step = 0; step < 3; ++step) {
    loss.backward();
    jumps += loss.item<double>();
    if (stop) goto done;
  }
done:
  return jumps + throws + rounds + traces;
}

int main(int count, char**) {
  clamps_below_one(), saves_the_output(), keeps(), hides(), writes(), looks(), sums(count > 1);
}
