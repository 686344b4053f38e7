// Programs that a graph cannot stand for. They must compute what they did before, and say why.
#pragma once

#include <stdexcept>

#include "graph_comparison.h"

namespace remedies {

using torch::nn::Linear;

CASE(fallback_for_a_wait) {
  compare_function(6, 0, "waits for the GPU", [](Linear& layer, const Tensor& x, int) {
    return layer(x) / x.abs().max().item<float>();
  });
}

CASE(fallback_for_a_counter) {
  compare_function(6, 0, "a value on the host", [](Linear& layer, const Tensor& x, int step) {
    return layer(x) * (1.0 + step);
  });
}

CASE(fallback_for_reading_around_an_argument) {
  for (const bool is_dense : {true, false}) {
    compare(0, "as_strided", [&](Run& run) {
      const auto call = trainlint::graphed([&](const Tensor& x) {
        return (is_dense ? x.as_strided({4}, {1}, 0) : x.as_strided({4}, {1})) * 2;
      });
      for (int step = 0; step < 6; ++step) {
        const Tensor rows = noise({3, 4});
        run.keep(call(is_dense ? rows[1] : rows.slice(1, 0, 2)));
      }
    });
  }
}

CASE(fallback_for_a_changed_argument) {
  compare(0, "changes one of its arguments", [](Run& run) {
    Linear layer = linear();
    const auto call = trainlint::graphed([&](const Tensor& x) { return layer(x.mul_(2)); }, layer);
    for (int step = 0; step < 6; ++step) {
      const Tensor x = noise({2, 3});
      run.train(*layer, call(x));
      run.keep(x);
    }
  });
}

CASE(fallback_for_state_that_is_carried_over) {
  Tensor state;
  compare_function(8, 0, "is replaced between calls",
                   [&](Linear& layer, const Tensor& x, int step) {
                     if (step == 0) state = torch::zeros_like(x);
                     state = state + x;
                     return layer(state);
                   });
}

CASE(fallback_for_a_result_left_in_a_member) {
  compare(0, "keeps a tensor", [](Run& run) {
    Linear layer = linear();
    Tensor penalty;
    const auto forward = [&](const Tensor& x) {
      const Tensor hidden = layer(x);
      penalty = hidden.abs().mean();
      return hidden.tanh();
    };
    const auto call = trainlint::graphed(forward, layer);
    for (int step = 0; step < 6; ++step) {
      const Tensor output = call(noise({2, 3}));
      run.train(*layer, output + penalty);
    }
  });
}

CASE(fallback_for_weights_that_move_on_every_step) {
  compare_steps(8, 0, "is replaced between calls", [](Run& run, Net& net, int) {
    run.train(*net, trainlint::graphed(net)(images()));
    net->head->weight.set_data(net->head->weight.detach() * 0.9);
  });
}

CASE(fallback_for_higher_derivatives) {
  // From the start, and first when the call has long been replayed.
  for (const int first : {0, 7}) {
    compare_steps(10, first / 2, "higher derivatives", [&](Run& run, Net& net, int step) {
      net->train();
      const Tensor input = images().requires_grad_();
      Tensor output = trainlint::graphed(net)(input * 2);
      net->eval();
      if (step >= first) {
        const Tensor slope = torch::autograd::grad({output.sum()}, {input}, {}, true, true)[0];
        output = output + slope.square().mean();
      }
      run.train(*net, output);
      run.keep(input.grad());
    });
  }
}

CASE(fallback_for_derivatives_inside) {
  compare_function(6, 0, "takes derivatives itself", [](Linear& layer, const Tensor& x, int) {
    const Tensor position = x.detach().requires_grad_();
    return torch::autograd::grad({layer(position).tanh().sum()}, {position}, {}, true, true)[0];
  });
}

CASE(fallback_for_sparse_gradients) {
  compare_function(6, 0, "runs without", [](Linear& layer, const Tensor& x, int) {
    return torch::embedding(layer->weight, x.argmax(1), -1, false, /*sparse=*/true);
  });
}

CASE(fallback_for_a_host_value_in_the_result) {
  compare(0, "returns a host value", [](Run& run) {
    int64_t calls = 0;
    const auto call = trainlint::graphed([&](const Tensor& x) { return std::pair(x * 2, calls); });
    for (; calls < 6; ++calls) EXPECT(call(noise({2})).second == calls);
    run.replays = call.replays();
  });
}

CASE(fallback_for_a_type_that_may_hide_tensors) {
  struct Batch {
    Tensor values;
  };
  compare(0, "may hide tensors", [](Run& run) {
    const auto call = trainlint::graphed([](const Batch& batch) { return batch.values * 2; });
    for (int step = 0; step < 6; ++step) run.keep(call(Batch{noise({2})}));
  });
}

CASE(an_error_of_the_call_reaches_the_caller) {
  for (const int failing : {1, 3}) {  // While tracing, and while capturing.
    const Run graphed = run_once(
        [&](Run& run) {
          int step = 0;
          const auto call = trainlint::graphed([&](const Tensor& x) {
            if (step == failing) throw std::runtime_error("a bad batch");
            return x * 2;
          });
          for (; step < 8; ++step) {
            const Tensor x = noise({2});
            const std::string error = error_of([&] { EXPECT(call(x).equal(x * 2)); });
            EXPECT(error == (step == failing ? "a bad batch" : ""));
          }
          run.replays = call.replays();
        },
        /*with_graphs=*/true);
    EXPECT(failing == 1 ? graphed.replays == 4 : mentions(graphed.notices, "a bad batch"));
  }
}

CASE(a_late_change_on_the_host_is_found_and_told) {
  const Run graphed = run_once(
      [](Run& /*run*/) {
        double factor = 2;
        const auto call = trainlint::graphed([&](const Tensor& x) { return x * factor; });
        const Tensor x = noise({2});
        for (int step = 0; step < 520; ++step) {
          if (step == 100) factor = 3;
          (void)call(x);
        }
        EXPECT(call(x).equal(x * 3));
      },
      /*with_graphs=*/true);
  EXPECT(mentions(graphed.notices, "512 replays did not follow"));
}

}  // namespace remedies
