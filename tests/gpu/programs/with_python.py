"""Trains from Python, where the profiler and CUDA graphs are a line each."""

import contextlib
import ctypes
import importlib
import sys
import time
from collections.abc import Callable

torch = importlib.import_module("torch")  # Only GPU hosts have it.


def capture_through_driver(step: Callable[[], None]) -> None:
    """As with a static cudart, no function that the probe could hook is called."""
    driver = ctypes.CDLL("libcuda.so.1")
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    assert driver.cuStreamBeginCapture_v2(stream, 0) == 0
    step()
    time.sleep(0.1)
    assert driver.cuStreamEndCapture(stream, ctypes.byref(ctypes.c_void_p())) == 0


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
        advance = step
        for index in range(80):
            advance()
            if scenario == "replays" and index == 2:
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph):
                    step()
                advance = graph.replay
            # Where the probe would attach, and round the end of its window.
            if scenario == "driver-capture" and (index == 14 or 48 <= index <= 58):
                capture_through_driver(step)
            # Captures just where the probe would attach, and inside its window.
            if scenario == "graphs" and index in (14, 30):
                graph = torch.cuda.CUDAGraph()
                with torch.cuda.graph(graph):
                    step()
                graph.replay()
        print("weights", model.weight.sum().item().hex())


if __name__ == "__main__":
    main(sys.argv[1])
