#!/usr/bin/env python3
"""Times the Wan benchmark in perflane, then in diffusers as installed, then in diffusers tuned.

It also checks perflane's deviation, its start-up time and its memory with the encoder offloaded.
Exits 1 if a target is missed.
"""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import diffusers
import torch
import torch_work
import wan_models
import worker

BENCHMARK = "wan-t2v-1.3b-1gpu"
CONFIG = Path(__file__).resolve().parents[2] / "configs" / "wan" / f"{BENCHMARK}.json"
STAGES = ("text_encoder_time_s", "dit_time_s", "vae_decode_time_s")
TEXT_ROWS = 512
TARGETS = {"installed": 1.6, "tuned": 1.15}
MAX_DEVIATION = 0.005
MAX_FIRST_VIDEO_S = 15
MAX_OFFLOADED_MIB = 8400

Times = dict[str, float]


def values_of(record: Any) -> Times:
    return {name: metric["value"] for name, metric in record["metrics"].items()}


def first_video_s(record: Any) -> float:
    """An upper bound: the worker's whole life, less the videos that follow the first."""
    samples = record["metrics"]["latency"]["samples"]
    warmups = json.loads(CONFIG.read_text())["run_config"]["num_warmup_runs"]
    return float(record["attempts"][-1]["wall_s"] - sum(samples) - warmups * min(samples))


class Diffusers:
    """The config's generation through WanPipeline, all in BF16 and resident."""

    def __init__(self) -> None:
        self.config = json.loads(CONFIG.read_text())
        self.encoder = wan_models.text_encoder("cuda").bfloat16()
        self.pipeline = diffusers.WanPipeline(
            tokenizer=None,
            text_encoder=None,
            transformer=wan_models.in_bf16(wan_models.transformer("cuda")),
            vae=wan_models.in_bf16(wan_models.vae("cuda")),
            scheduler=wan_models.fastvideo_scheduler(self.config["init_kwargs"]["flow_shift"]),
        )
        self.pipeline.set_progress_bar_config(disable=True)
        prompts = (self.config["test_prompts"][0], self.config["generation_kwargs"]["neg_prompt"])
        self.lengths = [(len(prompt.encode()) + 3) // 4 + 1 for prompt in prompts]
        self.ids = torch.randint(self.encoder.config.vocab_size, (2, TEXT_ROWS), device="cuda")
        positions = torch.arange(TEXT_ROWS, device="cuda")
        self.mask = positions < torch.tensor(self.lengths, device="cuda")[:, None]
        self.tuned = False

    def tune(self) -> None:
        """Compiled blocks and decoder, channels last, timed convolutions, and no text padding."""
        torch.backends.cudnn.benchmark = True
        self.pipeline.transformer.compile_repeated_blocks(fullgraph=True)
        for weight in self.pipeline.vae.parameters():
            if weight.dim() > 3:
                layout = torch.channels_last_3d if weight.dim() == 5 else torch.channels_last
                weight.data = weight.data.contiguous(memory_format=layout)
        # Each block meets three states of the frame cache; past the limit it would run uncompiled.
        torch._dynamo.config.recompile_limit = 128
        self.pipeline.vae.decoder.compile(dynamic=False)
        self.tuned = True

    def encode(self) -> torch.Tensor:
        if self.tuned:
            rows = max(self.lengths)
            states = self.encoder(self.ids[:, :rows], self.mask[:, :rows]).last_hidden_state
            states = torch.nn.functional.pad(states, (0, 0, 0, TEXT_ROWS - rows))
        else:  # As WanPipeline.encode_prompt: one padded prompt at a time.
            each = zip(self.ids.split(1), self.mask.split(1), strict=True)
            states = torch.cat([self.encoder(ids, mask).last_hidden_state for ids, mask in each])
        return states * self.mask[..., None]

    def denoise(self, texts: torch.Tensor) -> torch.Tensor:
        wanted = ("height", "width", "num_frames", "num_inference_steps", "guidance_scale")
        return self.pipeline(
            prompt_embeds=texts[:1],
            negative_prompt_embeds=texts[1:],
            output_type="latent",
            **{key: self.config["generation_kwargs"][key] for key in wanted},
        ).frames

    def generate(self) -> Times:
        times: Times = {}

        def timed(stage: str, work: Callable[[], Any]) -> Any:
            torch.cuda.synchronize()
            start = time.perf_counter()
            result = work()
            torch.cuda.synchronize()
            times[stage] = time.perf_counter() - start
            return result

        texts = timed(STAGES[0], self.encode)
        latent = timed(STAGES[1], lambda: self.denoise(texts))
        video = timed(STAGES[2], lambda: wan_models.decode(self.pipeline.vae, latent))
        if not video.isfinite().all():
            raise SystemExit("diffusers' video is not finite, so its time means nothing")
        return times | {"latency": sum(times.values())}

    def measure(self) -> Times:
        counts = self.config["run_config"]
        runs = [
            self.generate()
            for _ in range(counts["num_warmup_runs"] + counts["num_measurement_runs"])
        ]
        return medians(runs[counts["num_warmup_runs"] :])


def medians(runs: list[Times]) -> Times:
    return {name: statistics.median(run[name] for run in runs) for name in (*STAGES, "latency")}


def show(name: str, times: Times) -> Times:
    print(f"{name:<11}" + "".join(f"{seconds:>9.4f}" for seconds in times.values()), flush=True)
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    worker.add_build_option(parser)
    parser.add_argument("--processes", type=int, default=5, help="of perflane (default: 5)")
    args = parser.parse_args()
    if args.processes < 2:
        parser.error("--processes must be at least 2")

    print(f"{torch_work.gpu_name()}, diffusers {diffusers.__version__}")
    print(f"{'seconds':<11}{'text':>9}{'DiT':>9}{'VAE':>9}{'all':>9}")
    records = [worker.record_of(args.build, BENCHMARK) for _ in range(args.processes)]
    runs = [values_of(record) for record in records]
    ours = show("perflane", medians(runs))
    offloaded = worker.record_of(args.build, f"{BENCHMARK}-offload")
    show("offloaded", medians([values_of(offloaded)]))
    torch.set_grad_enabled(False)
    peer = Diffusers()
    theirs = {"installed": show("installed", peer.measure())}
    peer.tune()
    theirs["tuned"] = show("tuned", peer.measure())

    latencies = [run["latency"] for run in runs]
    deviation = statistics.stdev(latencies) / statistics.mean(latencies)
    results = {f"deviation of {len(runs)} processes {deviation:.2%}": deviation <= MAX_DEVIATION}
    start_s = max(first_video_s(record) for record in records[1:])  # The first fills the cache.
    results[f"first video within {start_s:.1f} s"] = start_s <= MAX_FIRST_VIDEO_S
    peaks = offloaded["metrics"]["memory"]["samples"]
    results[f"offloaded peak {min(peaks):.0f} to {max(peaks):.0f} MiB"] = (
        min(peaks) == max(peaks) <= MAX_OFFLOADED_MIB
    )
    for name, target in TARGETS.items():
        ratio = theirs[name]["latency"] / ours["latency"]
        results[f"{ratio:.3f} times as fast as {name}, for {target}"] = ratio >= target
    for stage in STAGES[1:]:
        ratio = theirs["tuned"][stage] / ours[stage]
        results[f"{stage} {ratio:.3f} times as fast as tuned"] = ratio > 1
    return worker.report(results.items())


if __name__ == "__main__":
    sys.exit(main())
