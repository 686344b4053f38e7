// Programs whose graphed calls must be replayed, and compute what they did before.
#pragma once

#include <sstream>
#include <tuple>
#include <utility>

#include "graph_comparison.h"

namespace remedies {

using trainlint::graphed;

CASE(graph_trains_with_dropout_batch_norm_and_unused_parameters) {
  compare_steps(12, 9, "",
                [](Run& run, Net& net, int) { run.train(*net, graphed(net)(images())); });
}

CASE(graph_takes_a_short_last_batch) {
  compare_steps(18, 12, "", [](Run& run, Net& net, int step) {
    run.train(*net, graphed(net)(images(step % 3 == 2 ? 2 : 6)));
  });
}

CASE(graph_takes_the_window_of_a_growing_sequence) {
  for (const int64_t batch : {1, 2}) {
    compare(9, "", [&](Run& run) {
      const torch::NoGradGuard no_grad;
      torch::nn::Linear layer = linear(3, 1);
      Tensor sequence = noise({batch, 4});
      for (int step = 0; step < 12; ++step) {
        sequence = torch::cat({sequence, graphed(layer)(sequence.slice(1, -3)).tanh()}, 1);
      }
      run.keep(sequence);
      run.replays = graphed(layer).replays();
    });
  }
}

CASE(graph_is_not_shared_by_slices_that_an_operator_tells_apart) {
  compare(6, "", [](Run& run) {
    const torch::NoGradGuard no_grad;
    const Tensor weight = noise({2, 3, 1, 1});
    const auto convolve =
        trainlint::graphed([&](const Tensor& x) { return torch::conv2d(x, weight); });
    const auto flatten = trainlint::graphed([](const Tensor& x) { return x.view({-1}) * 2; });
    for (int step = 0; step < 6; ++step) {
      run.keep(convolve(noise({1, 4, 4, 3}).permute({0, 3, 1, 2})));
      run.keep(flatten(noise({2, 8}).slice(1, 0, 8, 2)));
    }
    run.replays = convolve.replays() + flatten.replays();
    convolve(noise({48}).as_strided({1, 3, 4, 4}, {24, 1, 12, 3}));
    try {
      flatten(noise({2, 9}).slice(1, 0, 8, 2));
    } catch (const c10::Error&) {  // NOLINT(bugprone-empty-catch): such a slice has no flat view.
    }
    EXPECT(convolve.replays() + flatten.replays() == run.replays);
  });
}

CASE(graph_count_is_bounded) {
  compare(8, "too many shapes", [](Run& run) {
    torch::nn::Linear layer = linear();
    for (int step = 0; step < 4 * 12; ++step) {
      run.train(*layer, graphed(layer)(noise({1 + (step % 12), 3})));
    }
    run.replays = graphed(layer).replays();
    EXPECT(run.replays <= 8);
    for (int size = 20; size < 100; ++size) run.keep(graphed(layer)(noise({size, 3})));
  });
}

CASE(graph_follows_eval_train_and_grad_modes) {
  compare_steps(36, 18, "", [](Run& run, Net& net, int step) {
    const int mode = step % 6;
    net->train(mode % 2 == 0);
    if (mode == 4) net->norm->eval();
    if (mode == 5) {
      const c10::InferenceMode inference;
      run.keep(graphed(net)(images()));
    } else if (mode == 1 || mode == 2) {
      const torch::NoGradGuard no_grad;
      run.keep(graphed(net)(images()));
      EXPECT(!run.kept.back().requires_grad());
    } else {
      run.train(*net, graphed(net)(images()));
    }
  });
}

CASE(graph_follows_autocast) {
  compare_steps(16, 10, "", [](Run& run, Net& net, int step) {
    trainlint::Autocast autocast(step % 2 == 0, at::kBFloat16, test_device().type());
    // This fills autocast's cache, which the graph must not read.
    run.keep(net->conv(images()));
    const Tensor output = graphed(net)(images());
    autocast.end();
    run.train(*net, output);
  });
}

CASE(graph_accumulates_gradients_and_takes_zero_grad_false) {
  for (const bool set_to_none : {true, false}) {
    compare_steps(15, 12, "", [&](Run& run, Net& net, int step) {
      graphed(net)(images()).square().mean().backward();
      if (step % 3 == 2) run.update(*net, set_to_none);
    });
  }
}

CASE(graph_is_called_twice_before_one_backward) {
  compare(24, "", [](Run& run) {
    Net critic;
    torch::nn::Linear generator = linear(3, 32);
    for (int step = 0; step < 10; ++step) {
      const Tensor fake = graphed(generator)(noise({6, 3})).view({6, 2, 4, 4});
      const Tensor real_score = graphed(critic)(images());
      run.train(*critic, real_score - graphed(critic)(fake.detach()));
      for (const Tensor& parameter : critic->parameters()) parameter.set_requires_grad(false);
      run.train(*generator, graphed(critic)(fake));
      for (const Tensor& parameter : critic->parameters()) parameter.set_requires_grad(true);
    }
    run.replays = graphed(critic).replays() + graphed(generator).replays();
  });
}

CASE(graph_is_unrolled_over_time) {
  compare(16, "await their backward pass", [](Run& run) {
    torch::nn::Linear cell = linear();
    for (int step = 0; step < 6; ++step) {
      Tensor state = noise({2, 3}).requires_grad_();
      for (int time = 0; time < 7; ++time) state = graphed(cell)(state).tanh();
      run.train(*cell, state);
    }
    run.replays = graphed(cell).replays();
  });
}

CASE(graph_outputs_and_gradients_are_kept_across_steps) {
  compare(7, "", [](Run& run) {
    Net net;
    Tensors losses;
    for (int step = 0; step < 10; ++step) {
      Tensor output = graphed(net)(images());
      losses.push_back(output.relu_().sum());
      losses.back().backward();
      run.keep(output);
      run.keep(net->head->weight.grad());
      run.update(*net);
    }
    EXPECT(mentions(error_of([&] { losses.back().backward(); }), "a second time"));
    run.replays = graphed(net).replays();
  });
}

CASE(graph_gives_gradients_to_inputs_and_takes_slices) {
  compare_steps(8, 5, "", [](Run& run, Net& net, int) {
    const Tensor wide = noise({6, 2, 4, 8}).requires_grad_();
    run.train(*net, graphed(net)(wide.slice(3, 0, 8, 2)));
    run.keep(wide.grad());
  });
}

CASE(graph_backward_runs_twice_and_hooks_once) {
  compare_steps(8, 5, "", [](Run& run, Net& net, int step) {
    if (step == 0) net->head->weight.register_hook([](const Tensor& grad) { return grad * 2; });
    const Tensor output = graphed(net)(images());
    output.sum().backward({}, /*retain_graph=*/true);
    run.train(*net, output);
  });
}

CASE(graph_follows_frozen_parameters) {
  compare_steps(18, 9, "", [](Run& run, Net& net, int step) {
    net->conv->weight.set_requires_grad(step >= 6);
    net->head->bias.set_requires_grad(step < 12);
    run.train(*net, graphed(net)(images()));
  });
}

CASE(graph_follows_loaded_moved_and_replaced_parameters) {
  const std::vector<std::function<void(Net&)>> changes{
      [](Net& net) {
        std::stringstream checkpoint;
        torch::save(Net(), checkpoint);
        torch::load(net, checkpoint);
      },
      [](Net& net) {
        net->to(at::kCPU, at::kDouble);
        net->to(test_device(), at::kFloat);
      },
      [](Net& net) { trainlint::to_channels_last(net); },
      [](Net& net) { net->head->weight.set_data(noise({3, 16})); },
      [](Net& net) { net->head->weight.detach().copy_(noise({3, 16})); },
      [](Net& net) { net->head->weight = noise({3, 16}).requires_grad_(); },
      [](Net& net) { net->norm->running_mean = noise({4}); },
      [](Net& net) { net->head = net->replace_module("head", linear(16, 5)); }};
  for (const auto& change : changes) {
    compare_steps(14, 6, "", [&](Run& run, Net& net, int step) {
      if (step == 6) change(net);
      run.train(*net, graphed(net)(images()));
      run.keep(net->norm->running_mean.clone());
    });
  }
}

CASE(graph_trains_tied_and_unregistered_weights) {
  compare(5, "", [](Run& run) {
    torch::nn::Linear first = linear();
    torch::nn::Linear second = linear();
    second->weight = first->weight;
    const Tensor loose = noise({3}).requires_grad_();
    const auto call = graphed(
        [&](const Tensor& x) { return std::make_pair(second(first(x)), loose); }, first, *second);
    for (int step = 0; step < 8; ++step) {
      const auto [mean, spread] = call(noise({2, 3}));
      run.train(*first, mean * spread);
      run.keep(loose.grad().clone());
    }
    run.replays = call.replays();
  });
}

CASE(graph_takes_and_gives_several_tensors) {
  compare(10, "", [](Run& run) {
    torch::nn::Linear shared = linear();
    torch::nn::Linear extra = linear();
    const auto forward = [&](const Tensors& inputs, const Tensor& mask, double weight) {
      const Tensor hidden = shared(inputs[0]) + (inputs[1] * weight);
      return std::make_tuple(hidden, hidden.square().mean(), extra(hidden), hidden.argmax(1), mask);
    };
    const auto call = graphed(forward, shared, extra);
    for (int step = 0; step < 16; ++step) {
      const Tensor x = noise({2, 3}).requires_grad_();
      const auto [hidden, loss, ignored, best, mask] =
          call(Tensors{x, x}, Tensor(), step % 2 + 0.5);
      EXPECT(!mask.defined() && !best.requires_grad());
      run.train(*shared, loss);
      run.update(*extra);
      for (const Tensor& tensor : {hidden, ignored, best, x.grad()}) run.keep(tensor);
    }
    run.replays = call.replays();
  });
}

CASE(graph_outputs_get_backward_passes_of_their_own) {
  compare(8, "", [](Run& run) {
    torch::nn::Linear actor = linear();
    torch::nn::Linear critic = linear();
    const auto call = graphed(
        [&](const Tensor& x) {
          return std::make_pair(torch::dropout(actor(x), 0.3, true), critic(x).tanh());
        },
        actor, critic);
    for (int step = 0; step < 12; ++step) {
      const auto [action, value] = call(noise({2, 3}));
      // This combination comes only after the capture.
      if (step >= 7) (action + value).sum().backward({}, /*retain_graph=*/true);
      run.train(*actor, action);
      // A later call takes the graph before the critic's turn.
      if (step == 10) run.keep(call(noise({2, 3})).first);
      run.train(*critic, value);
    }
    run.replays = call.replays();
  });
}

CASE(graph_is_reset_after_a_change_on_the_host) {
  compare_steps(12, 6, "", [](Run& run, Net& net, int step) {
    if (step == 6) {
      net->dropout->options.p(0.5);
      graphed(net).reset();
    }
    run.train(*net, graphed(net)(images()));
  });
}

CASE(graph_follows_a_change_on_the_host_between_phases) {
  compare_steps(72, 40, "", [](Run& run, Net& net, int step) {
    const bool is_training = step % 24 < 7;
    net->train(is_training);
    net->dropout->options.p(step < 24 ? 0.1 : 0.5);
    const at::AutoGradMode gradients(is_training);
    const Tensor output = graphed(net)(images());
    is_training ? run.train(*net, output) : run.keep(output);
  });
}

CASE(graph_replays_a_call_that_comes_now_and_then) {
  compare(3, "", [](Run& run) {
    torch::nn::Linear policy = linear();
    for (int update = 0; update < 7; ++update) {
      for (int step = 0; step < 20; ++step) {
        const torch::NoGradGuard no_grad;
        run.keep(graphed(policy)(noise({1, 3})));
      }
      const uint64_t before = graphed(policy).replays();
      run.train(*policy, graphed(policy)(noise({20, 3})));
      run.replays += graphed(policy).replays() - before;
    }
  });
}

CASE(graph_follows_a_weight_that_is_replaced_while_others_are_collected) {
  Tensors collected;
  // Now and then one more call is traced, so the least count leaves room for it.
  compare_steps(14, 5, "", [&](Run& run, Net& net, int step) {
    if (step == 6) {
      collected = net->parameters();
      net->head->weight = noise({3, 16}).requires_grad_();
    }
    run.train(*net, graphed(net)(images()));
  });
}

CASE(graph_without_a_backward_pass_is_replayed_and_can_still_get_one) {
  compare_steps(44, 10, "", [](Run& run, Net& net, int step) {
    const Tensor output = graphed(net)(images());
    step < 38 ? run.keep(output) : run.train(*net, output);
  });
}

CASE(graph_takes_modules_however_they_are_held) {
  compare(12, "", [](Run& run) {
    torch::nn::Sequential layers(linear(), torch::nn::Tanh());
    const auto shared = std::make_shared<NetImpl>();
    const auto unique = std::make_unique<NetImpl>();
    for (int step = 0; step < 6; ++step) {
      run.train(*layers, graphed(layers)(noise({2, 3})));
      run.train(*shared, graphed(shared)(images()));
      run.train(*unique, graphed(unique)(images()));
      run.train(*unique, graphed(unique.get())(images()));
    }
    run.replays = graphed(layers).replays() + graphed(shared).replays() + graphed(unique).replays();
  });
}

CASE(graph_inside_a_graph_is_part_of_it) {
  compare_function(8, 5, "", [](torch::nn::Linear& layer, const Tensor& x, int) {
    return graphed(layer)(graphed(layer)(x).tanh());
  });
}

CASE(graphs_of_a_dead_module_are_not_used_again) {
  compare(9, "", [](Run& run) {
    for (int fold = 0; fold < 3; ++fold) {
      NetImpl net;
      for (int step = 0; step < 6; ++step) run.train(net, graphed(net)(images()));
      run.replays += graphed(net).replays();
    }
    EXPECT(run.replays <= 9);
  });
}

}  // namespace remedies
