"""Made-up samples for every comparison, whose figures are easy to work out and meet all targets."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tools" / "peers"))

from comparisons import COMPARISONS  # noqa: E402


def steady(value):
    """Three processes that deviate by 0.1%."""
    return [0.999 * value, value, 1.001 * value]


ERRORS = {"perflane": [0.012], "peer": [0.01]}
MEMORY = {"peak_gb": [8.0, 8.4], "weights_and_cache_gb": [8.0]}
SAMPLES = {
    "storage": {
        "perflane": [2.0, 9.0, 2.04],
        "fio": [1.5, 2.0, 3.0],
        "perflane_latency_s": [4e-5],
        "fio_latency_s": [5e-5],
    },
    "first-gates": {"slowdown": [52.2], "control": [18.0], "wrong": [0, 0]},
    "deviation": {"perflane": steady(800)},
    "sampling": {"off": [1000.0] * 8, "on": [1000.0, 1002.0] * 4},
    "gemm-and-copies": {"perflane": steady(510), "pytorch": steady(500)},
    "linalg": {"perflane": steady(0.04), "pytorch": steady(0.05)},
    "dataframes": {
        "perflane": steady(0.02),
        "tenth": steady(0.0025),
        "peak_gb": [12.4],
        "peer: PyTorch, unique": [0.09],
        "peer: CuPy, unique": [0.06],
        "peer: PyTorch, hashed": [0.07],
    },
    "wan": {
        "perflane": steady(2),
        "offloaded": [2.3],
        "tuned": [2.4],
        "installed": [3.5],
        "first_video_s": [4.0, 4.2],
        "resident_mib": [18957],
        "offloaded_mib": [8122, 8122],
    },
    **{name: {"perflane": steady(2), "diffusers": [2.5]} for name in ("sdxl", "cosmos")},
    "llama-cpp": {"perflane": steady(300), "llama.cpp": [190, 190, 220]},
    "experts": {"perflane": steady(0.11), "copy": [0.22]},
    "transformers": {"perflane": steady(240), "limit": [300], "transformers": [60], **MEMORY},
    "captions": {
        "perflane": steady(30),
        "transformers": [2.0],
        "vision_encoder_time_s": [0.005],
        "qformer_time_s": [0.0006],
        "text_encoder_time_s": [0.0026],
        "text_decoder_time_s": [0.1275],
        **MEMORY,
    },
    "fine-tuning": {
        "throughput": steady(90),
        "installed": [30],
        "compiled": [45],
        "peak_memory_gb": [6],
        "installed_gb": [20],
        "compiled_gb": [10],
        "lora_gb": [10],
        "losses": [11.0, 10.0],
        "installed_losses": [11.001, 10.003],
        "loss_tolerances": [0.02, 0.12],
        "forward_time_s": [0.02],
        "backward_time_s": [0.03],
        "optimizer_time_s": [0.001],
        "tflops": [500],
    },
    **{f"{name}-accuracy": ERRORS for name in ("diffusion", "llm", "checkpoint", "caption")},
}


def rows(name):
    return {row: dict(SAMPLES[name]) for table in COMPARISONS[name].tables for row in table.rows}


def result(name, **changes):
    """As it stands in a file of results. A change replaces the field of that name."""
    provenance = {
        "timestamp": "2026-03-04T05:06:07+00:00",
        "commit": "0123456789" * 4,
        "commit_dirty": False,
        "gpus": ["Made-up GPU"],
        "cpu": "Made-up CPU",
        "cpus": 16,
        "system": "Linux",
        "cuda_stack": {"driver": "1.2"},
    }
    measurement = {
        "options": ["--rounds=3"],
        "is_trial": False,
        "facts": {"torch": "3.4"},
        "missed": [],
        "rows": rows(name),
    }
    for key, value in changes.items():
        (provenance if key in provenance else measurement)[key] = value
    return {"provenance": provenance, "measurement": measurement}
