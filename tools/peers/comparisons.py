"""Every comparison that figures.py runs: its script, its needs, and the tables that it fills."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import hardware_tables as hardware
import model_tables as models
from table import Rows, Table


@dataclass(frozen=True)
class Headline:
    workload: str  # How its row in the README starts.
    words: Callable[[Rows], str]


@dataclass(frozen=True)
class Comparison:
    script: str
    workers: Sequence[str]  # The result gets the commit that these were built from.
    tables: Sequence[Table]
    minutes: int
    needs: Sequence[str] = ()
    options: Sequence[str] = ()
    needs_gpu: bool = True
    has_tiny: bool = False
    headline: Headline | None = None


TORCH = ("torch",)
TRANSFORMERS = (*TORCH, "transformers")
DIFFUSERS = (*TRANSFORMERS, "diffusers")
STAGES = "a build folder or the install component `peers`"

COMPARISONS = {
    "storage": Comparison(
        "versus_fio.py",
        ["storage"],
        [hardware.STORAGE],
        minutes=10,
        needs=["fio", "io_uring", "3 GB of disk", "an idle machine"],
        options=["--rounds=15"],
        needs_gpu=False,
    ),
    "first-gates": Comparison(
        "first_gates.py",
        ["memory"],
        [hardware.FIRST_GATES],
        minutes=8,
        needs=["an install", "pytest-benchmark", "hyperfine", "llama-bench", "gguf", "CMake"],
        needs_gpu=False,
    ),
    "deviation": Comparison("deviation.py", ["gemm", "memory"], [hardware.DEVIATION], minutes=1),
    "sampling": Comparison("sampling_shift.py", ["gemm"], [hardware.SAMPLING], minutes=2),
    "gemm-and-copies": Comparison(
        "versus_pytorch.py",
        ["gemm", "memory"],
        [hardware.GEMM, hardware.COPIES],
        minutes=3,
        needs=TORCH,
        headline=Headline("Copies", hardware.copies_headline),
    ),
    "linalg": Comparison(
        "linalg_versus_pytorch.py",
        ["linalg"],
        [hardware.LINALG],
        minutes=5,
        needs=TORCH,
        headline=Headline("SVD and eigenvalues", hardware.linalg_headline),
    ),
    "dataframes": Comparison(
        "dataframe_versus_pytorch.py",
        ["dataframe"],
        [hardware.DATAFRAMES],
        minutes=6,
        needs=[*TORCH, "cupy if it is to be a peer"],
        headline=Headline("Join, group-by and sort", hardware.dataframes_headline),
    ),
    "wan": Comparison(
        "wan_versus_diffusers.py",
        ["wan"],
        [models.WAN, models.WAN_COSTS],
        minutes=6,
        needs=DIFFUSERS,
        headline=Headline("Wan2.1-T2V-1.3B, text to video", models.wan_headline),
    ),
    "sdxl": Comparison(
        "sdxl_cosmos_versus_diffusers.py",
        ["sdxl"],
        [models.SDXL],
        minutes=8,
        needs=DIFFUSERS,
        options=["--only=sdxl"],
        has_tiny=True,
        headline=Headline("SDXL at 1024 square", models.sdxl_headline),
    ),
    "cosmos": Comparison(
        "sdxl_cosmos_versus_diffusers.py",
        ["cosmos"],
        [models.COSMOS],
        minutes=5,
        needs=DIFFUSERS,
        options=["--only=cosmos"],
        has_tiny=True,
    ),
    "llama-cpp": Comparison(
        "llm_versus_llama_cpp.py",
        ["llm"],
        [models.LLAMA_CPP],
        minutes=6,
        needs=["llama-bench", "llama-batched-bench", "gguf", "21 GB of disk"],
        has_tiny=True,
        headline=Headline("Llama-3-8B at batch 1", models.llama_cpp_headline),
    ),
    "experts": Comparison(
        "llm_experts.py", ["llm", "memory"], [models.EXPERTS], minutes=3, has_tiny=True
    ),
    "transformers": Comparison(
        "llm_versus_transformers.py",
        ["llm", "memory"],
        [models.TRANSFORMERS],
        minutes=7,
        needs=TRANSFORMERS,
        has_tiny=True,
    ),
    "captions": Comparison(
        "caption_versus_transformers.py",
        ["caption"],
        [models.CAPTIONS],
        minutes=2,
        needs=[*TRANSFORMERS, "8 GB of disk"],
        has_tiny=True,
        headline=Headline("BLIP2-FlanT5-XL captions", models.captions_headline),
    ),
    "fine-tuning": Comparison(
        "finetune_versus_pytorch.py",
        ["finetune"],
        [models.TRAINING, models.TRAINING_COSTS],
        minutes=8,
        needs=[*TRANSFORMERS, "peft"],
        has_tiny=True,
        headline=Headline("LoRA and full fine-tuning", models.training_headline),
    ),
    "diffusion-accuracy": Comparison(
        "diffusion_accuracy.py",
        ["wan", "cosmos", "sdxl"],
        [models.DIFFUSION_ERRORS],
        minutes=4,
        needs=[*DIFFUSERS, STAGES],
        has_tiny=True,
    ),
    "llm-accuracy": Comparison(
        "llm_accuracy.py",
        ["llm"],
        [models.LLM_ERRORS],
        minutes=4,
        needs=[*TRANSFORMERS, STAGES, "17 GB of disk"],
        has_tiny=True,
    ),
    "checkpoint-accuracy": Comparison(
        "llm_accuracy.py",
        ["llm"],
        [models.CHECKPOINT_ERRORS],
        minutes=1,
        needs=[*TRANSFORMERS, STAGES, "./SmolLM2-135M-Instruct or `-- --model FOLDER`"],
        options=["--model=SmolLM2-135M-Instruct"],
        has_tiny=True,
    ),
    "caption-accuracy": Comparison(
        "caption_accuracy.py",
        ["caption"],
        [models.CAPTION_ERRORS],
        minutes=2,
        needs=[*TRANSFORMERS, STAGES, "8 GB of disk"],
        has_tiny=True,
    ),
}
