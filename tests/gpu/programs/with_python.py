"""Trains from Python, where the profiler and CUDA graphs are a line each."""

import contextlib
import importlib
import sys

torch = importlib.import_module("torch")  # Only GPU hosts have it.


def main(scenario: str) -> None:
    torch.manual_seed(0)
    model = torch.nn.Linear(256, 256).cuda()
    inputs = torch.randn(256, 256, device="cuda")
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)

    def step() -> None:
        optimizer.zero_grad()
        model(inputs).square().mean().backward()
        optimizer.step()

    profiler = torch.profiler.profile() if scenario == "profiler" else contextlib.nullcontext()
    with profiler, torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        for index in range(80):
            step()
            # Captures just where the probe would attach, and inside its window.
            if scenario == "graphs" and index in (14, 30):
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph):
                    step()
                graph.replay()
        print("weights", model.weight.sum().item().hex())


if __name__ == "__main__":
    main(sys.argv[1])
