#!/usr/bin/env python3
"""Times Llama-3-8B in perflane and in llama.cpp.

It writes llama.cpp's models, 21 GB, to a temporary folder.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import harness
import random_gguf
import worker
from harness import Fact, Row

LLAMA_3_8B = random_gguf.Llama(32, 4096, 14336, 32, 8, 128256)
GGUF_TYPES = {"bf16": "BF16", "int4": "Q4_0"}
BATCH = 32


class Test(NamedTuple):
    """One of llama-bench's: either prompt_tokens or new_tokens is 0."""

    weights: str
    prompt_tokens: int
    new_tokens: int
    depth: int


TESTS = {
    "tg128": Test("bf16", 0, 128, 0),
    "tg128@d2048": Test("bf16", 0, 128, 2048),
    "tg128@d8000": Test("bf16", 0, 128, 8000),
    "pp2048": Test("bf16", 2048, 0, 0),
    "pp8000": Test("bf16", 8000, 0, 0),
    "tg128-int4": Test("int4", 0, 128, 0),
}


def run_llama_cpp(program: Path, model: Path, tiny: bool, *flags: object) -> Any:
    """The last line of JSON that a program of llama.cpp prints."""
    words = (program, "-m", model, "-ngl", 0 if tiny else 99, "-fa", 1, "-ub", 2048, *flags)
    ended = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
    rows = [line for line in ended.stdout.splitlines() if line.startswith("{")]
    if ended.returncode != 0 or not rows:
        raise SystemExit(f"{program} failed:\n{ended.stderr[-2000:]}")
    return json.loads(rows[-1])


def measure(args: argparse.Namespace) -> Iterator[Row | Fact]:
    bench = Path(shutil.which(args.llama_bench) or args.llama_bench).absolute()
    batched_bench = bench.with_name("llama-batched-bench")
    for program in (bench, batched_bench):
        if not program.is_file():
            raise SystemExit(f"{program.name} is missing; put it on the PATH, or see --help")
    ours = partial(worker.repeat_llm, args, model="llama-3-8b")
    shrink = 64 if args.tiny else 1
    with tempfile.TemporaryDirectory(prefix="random-gguf-") as folder:

        @cache
        def model(weights: str) -> Path:
            file = Path(folder, f"{weights}.gguf")
            shape = random_gguf.Llama() if args.tiny else LLAMA_3_8B
            random_gguf.write(file, shape, GGUF_TYPES[weights])
            return file

        for name, (weights, *lengths) in TESTS.items():
            prompt, new, depth = (tokens // shrink for tokens in lengths)
            flags = ("-p", prompt, "-n", new, "-d", depth, "-o", "jsonl")
            theirs = run_llama_cpp(bench, model(weights), args.tiny, *flags)
            if not (args.tiny or theirs["gpu_info"]):
                raise SystemExit(f"{bench} found no GPU; build it with -DGGML_CUDA=ON")
            yield Fact("llama.cpp", theirs["build_commit"])
            own = ours(
                "token-rates", weights=weights, prompt_tokens=prompt, new_tokens=new, depth=depth
            )
            rates = own[f"pp{prompt}" if prompt else f"tg{new}"]
            yield Row(name, {"perflane": rates, "llama.cpp": theirs["samples_ts"]})

        tokens = 128 // shrink
        sizes = ("-npp", tokens, "-ntg", tokens, "-npl", BATCH, "-c", 16384)
        theirs = run_llama_cpp(
            batched_bench, model("bf16"), args.tiny, *sizes, "--output-format", "jsonl"
        )
    own = ours("text-generation", batch=BATCH, prompt_tokens=tokens, new_tokens=tokens)
    rates = [BATCH / step_s for step_s in own["token_p50_s"]]
    yield Row(f"tg128-batch{BATCH}", {"perflane": rates, "llama.cpp": [theirs["speed_tg"]]})


if __name__ == "__main__":
    parser = harness.parser_for(__doc__, processes=3, has_tiny=True)
    parser.add_argument(
        "llama_bench",
        nargs="?",
        type=Path,
        default=Path("llama-bench"),
        help="with llama-batched-bench beside it (default: the one on the PATH)",
    )
    harness.run(parser, measure)
