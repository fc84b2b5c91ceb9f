"""perflane's GEMMs and copies in PyTorch: the same inputs, layout and timing method."""

import statistics
import time
from collections.abc import Callable

import torch

GEMM_REST_S = 0.010
COPY_REST_S = 0.001
HOLD_CYCLES = 1_000_000  # About half a millisecond, in which Python queues the timed work.


def rested_median_s(launch: Callable[[], object], rest_s: float, samples: int) -> float:
    """As gpu_timer::rested: rest, flush L2, hold the stream, then time one launch by events."""
    l2_bytes = torch.cuda.get_device_properties().L2_cache_size
    l2_filler = torch.empty(l2_bytes, dtype=torch.uint8, device="cuda")
    start = torch.cuda.Event(enable_timing=True)
    stop = torch.cuda.Event(enable_timing=True)

    def once() -> float:
        torch.cuda.synchronize()
        time.sleep(rest_s)
        l2_filler.zero_()
        torch.cuda._sleep(HOLD_CYCLES)
        start.record()
        launch()
        stop.record()
        stop.synchronize()
        return float(start.elapsed_time(stop)) * 1e-3

    for _ in range(3):
        once()
    return statistics.median(once() for _ in range(samples))


def gemm_launcher(precision: str, m: int, n: int, k: int) -> Callable[[], object]:
    """y[m, n] = x[m, k] w[n, k]^T on normal inputs."""
    torch.backends.cuda.matmul.allow_tf32 = precision == "tf32"
    x = torch.randn(m, k, device="cuda")
    w = torch.randn(n, k, device="cuda")
    if precision == "int8":
        x, w = ((40 * values).round().clamp(-127, 127).to(torch.int8) for values in (x, w))
        return lambda: torch._int_mm(x, w.T)
    if precision == "fp8":
        x, w = x.to(torch.float8_e4m3fn), w.to(torch.float8_e4m3fn)
        one = torch.ones((), device="cuda")
        return lambda: torch._scaled_mm(x, w.T, one, one, out_dtype=torch.bfloat16)
    dtype = {"fp16": torch.float16, "bf16": torch.bfloat16}.get(precision, torch.float32)
    x, w = x.to(dtype), w.to(dtype)
    return lambda: torch.mm(x, w.T)


def gemm_tflops(precision: str, m: int, n: int, k: int) -> float:
    time_s = rested_median_s(gemm_launcher(precision, m, n, k), GEMM_REST_S, samples=11)
    return 2 * m * n * k / time_s * 1e-12


def copy_gbps(size: int, source: str, destination: str) -> float:
    """Each side is "cuda", or "cpu" for pinned memory. Bytes count once."""

    def allocate(device: str) -> torch.Tensor:
        return torch.empty(size, dtype=torch.uint8, device=device, pin_memory=device == "cpu")

    data = allocate(source).copy_(allocate("cuda").random_())
    target = allocate(destination)
    samples = 31 if source == destination else 7
    time_s = rested_median_s(lambda: target.copy_(data, non_blocking=True), COPY_REST_S, samples)
    return size / time_s * 1e-9
