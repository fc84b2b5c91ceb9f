#!/usr/bin/env python3
"""Times the Wan benchmark in perflane, then in diffusers as installed, then in diffusers tuned.

It also takes perflane's start-up time, and its memory with the encoder resident and offloaded.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from typing import Any

import diffusers
import harness
import torch
import wan_models
import worker
from harness import Row

BENCHMARK = "wan-t2v-1.3b-1gpu"
VIDEOS = 3  # As many as that benchmark plans.
STAGES = {"text": "text_encoder_time_s", "dit": "dit_time_s", "vae": "vae_decode_time_s"}
TEXT_ROWS = 512

Times = dict[str, float]


def first_video_s(record: Any, warmups: int) -> float:
    """An upper bound: the worker's whole life, less the videos that follow the first."""
    samples = record["metrics"]["latency"]["samples"]
    return float(record["attempts"][-1]["wall_s"] - sum(samples) - warmups * min(samples))


class Diffusers:
    """The config's generation through WanPipeline, all in BF16 and resident."""

    def __init__(self, config: Any) -> None:
        self.config = config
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

        texts = timed("text", self.encode)
        latent = timed("dit", lambda: self.denoise(texts))
        video = timed("vae", lambda: wan_models.decode(self.pipeline.vae, latent))
        if not video.isfinite().all():
            raise SystemExit("diffusers' video is not finite, so its time means nothing")
        return times | {"all": sum(times.values())}

    def measure(self) -> dict[str, list[float]]:
        warmups = self.config["run_config"]["num_warmup_runs"]
        runs = [self.generate() for _ in range(warmups + VIDEOS)]
        return worker.by_metric(runs[warmups:])


def measure(args: argparse.Namespace) -> Iterator[Row]:
    config = worker.config_of(args.build, BENCHMARK)
    records = [worker.record_of(args.build, BENCHMARK) for _ in range(args.processes)]
    offloaded = worker.record_of(args.build, f"{BENCHMARK}-offload")["metrics"]
    warmups = config["run_config"]["num_warmup_runs"]
    costs = {
        # The first process fills the plan cache.
        "first_video_s": [first_video_s(record, warmups) for record in records[1:]],
        "resident_mib": [record["metrics"]["memory"]["value"] for record in records],
        "offloaded_mib": offloaded["memory"]["samples"],
    }
    yield Row("perflane", costs)

    torch.set_grad_enabled(False)
    peer = Diffusers(config)
    installed = peer.measure()
    peer.tune()
    tuned = peer.measure()
    for stage, metric in (STAGES | {"all": "latency"}).items():
        samples = {
            "perflane": [record["metrics"][metric]["value"] for record in records],
            "offloaded": offloaded[metric]["samples"],
            "installed": installed[stage],
            "tuned": tuned[stage],
        }
        yield Row(stage, samples)


if __name__ == "__main__":
    harness.run(harness.parser_for(__doc__, processes=5), measure)
