"""The tables and targets of the model workloads."""

import statistics
from collections.abc import Sequence
from functools import partial

from table import (
    Column,
    Rows,
    Samples,
    Table,
    deviation,
    deviation_column,
    largest,
    maximum,
    median,
    quotient,
    ratio,
    span,
)

MEMORY_FACTOR = Column(
    "Over weights and cache",
    quotient(largest("peak_gb"), median("weights_and_cache_gb")),
    ".3f",
    most=1.15,
)


def stage_times(title: str, *stages: str) -> Column:
    """Each stage's milliseconds, in one cell."""
    first, *rest = (median(f"{stage}_time_s", 1e3) for stage in stages)
    return Column(
        title, first, ".1f", suffix=lambda samples: "".join(f", {ms(samples):.1f}" for ms in rest)
    )


WAN = Table(
    "Seconds",
    ["text", "dit", "vae", "all"],
    [
        Column("perflane", median("perflane"), ".3f"),
        Column("Offloaded", median("offloaded"), ".3f"),
        Column("diffusers tuned", median("tuned"), ".3f"),
        Column(
            "Lead over tuned",
            ratio("tuned", "perflane"),
            ".2f",
            least={"dit": 1, "vae": 1, "all": 1.2},
        ),
        Column("As installed", median("installed"), ".3f"),
        Column("Lead over installed", ratio("installed", "perflane"), ".2f", least={"all": 1.6}),
        Column("Deviation", deviation("perflane"), ".2%", most=0.005, rows=["all"]),
    ],
)
WAN_COSTS = Table(
    "Engine",
    ["perflane"],
    [
        Column("First video with cached plans, s", largest("first_video_s"), ".1f", most=15),
        Column("Peak MiB", largest("resident_mib"), ",.0f"),
        Column("Offloaded, MiB", largest("offloaded_mib"), ",.0f", most=8400),
        Column(
            "Spread of the offloaded peak, MiB",
            lambda samples: max(samples["offloaded_mib"]) - min(samples["offloaded_mib"]),
            "g",
            most=0,
            shown=False,
        ),
    ],
)


def versus_diffusers(rows: Sequence[str], least: float) -> Table:
    columns = [
        Column("perflane", median("perflane"), ".3f"),
        Column("diffusers tuned", median("diffusers"), ".3f"),
        Column("Lead", ratio("diffusers", "perflane"), ".2f", least=least),
        deviation_column(0.005),
    ]
    return Table("Seconds", rows, columns)


SDXL = versus_diffusers(["sdxl-batch1", "sdxl-batch8"], 1.2)
# The guidance passes share a self-attention, which is 1.56% of their work, and no lead of a pass.
COSMOS = versus_diffusers(["cosmos-pass"], 1.05 / (1 - 0.0156))


def llama_cpp_rate(samples: Samples) -> float:
    """The mean, as llama-bench reports it."""
    return statistics.mean(samples["llama.cpp"])


LEAD_OVER_LLAMA_CPP = quotient(median("perflane"), llama_cpp_rate)
LEAST_LEADS = {
    **dict.fromkeys(("tg128", "tg128@d2048", "tg128@d8000"), 1.03),
    **dict.fromkeys(("pp2048", "pp8000", "tg128-batch32"), 1.4),
    "tg128-int4": 1.1,
}
LLAMA_CPP = Table(
    "Llama-3-8B, tokens/s",
    list(LEAST_LEADS),
    [
        Column("perflane", median("perflane"), ",.1f"),
        Column("llama.cpp", llama_cpp_rate, ",.1f"),
        Column("Ratio", LEAD_OVER_LLAMA_CPP, ".2f", least=LEAST_LEADS),
        deviation_column(0.01),
    ],
)

DECODED = ("gpt-oss-20b", "qwen3-30b-a3b")
EXPERTS = Table(
    "Model",
    ["mixtral-8x7b", *DECODED],
    [
        Column("`pp2048`, ms", median("perflane", 1e3), ".1f", most=120, rows=["mixtral-8x7b"]),
        Column("`tg128`, of the limit", ratio("perflane", "copy"), ".1%", least=0.45, rows=DECODED),
        deviation_column(0.01),
    ],
)

LEAST_SHARES = {"phi-2-batch1": 0.6, "mixtral-8x7b-batch1": 0.6, "llama-3-8b-batch1": 0.75}
LEAST_SPEED_UPS = {"phi-2-batch32": 3, "llama-3-8b-batch32": 3, "llama-3-8b-batch1": 1.4}
TRANSFORMERS = Table(
    "Tokens/s",
    ["opt-1.3b-batch1", *LEAST_SHARES, "phi-2-batch32", "llama-3-8b-batch32"],
    [
        Column("perflane", median("perflane"), ".1f"),
        Column(
            "Of the limit", ratio("perflane", "limit"), ".1%", LEAST_SHARES, rows=[*LEAST_SHARES]
        ),
        Column("transformers", median("transformers"), ".1f", rows=[*LEAST_SPEED_UPS]),
        Column(
            "Lead",
            ratio("perflane", "transformers"),
            ".2f",
            least=LEAST_SPEED_UPS,
            rows=[*LEAST_SPEED_UPS],
        ),
        MEMORY_FACTOR,
        deviation_column(0.01),
    ],
)

CAPTIONS = Table(
    "Images/s",
    ["blip2-flan-t5-xl"],
    [
        Column("perflane", median("perflane"), ".1f", least=20),
        Column("transformers", median("transformers"), ".2f"),
        Column("Lead", ratio("perflane", "transformers"), ".1f", least=1),
        Column("Peak GB", largest("peak_gb"), ".2f"),
        MEMORY_FACTOR,
        stage_times(
            "A batch's vision encoder, Q-Former, T5 encoder, decoder, ms",
            *("vision_encoder", "qformer", "text_encoder", "text_decoder"),
        ),
        deviation_column(0.01),
    ],
)


def loss_gaps(samples: Samples) -> list[float]:
    pairs = zip(samples["losses"], samples["installed_losses"], strict=True)
    return [abs(ours - theirs) for ours, theirs in pairs]


def share_of_loss_tolerance(samples: Samples) -> float:
    pairs = zip(loss_gaps(samples), samples["loss_tolerances"], strict=True)
    return maximum(gap / tolerance for gap, tolerance in pairs)


METHODS = ("lora", "qlora", "full")
peer_column = partial(Column, rows=("lora", "full"))
memory_check = partial(peer_column, format_spec=".3f", most=1, shown=False)
TRAINING = Table(
    "Samples/s",
    METHODS,
    [
        Column("perflane", median("throughput"), ".1f"),
        peer_column("PyTorch as installed", median("installed"), ".1f"),
        peer_column("Lead over installed", ratio("throughput", "installed"), ".2f", least=1.5),
        peer_column("`torch.compile`", median("compiled"), ".1f"),
        peer_column("Lead over compiled", ratio("throughput", "compiled"), ".2f", least=1),
        deviation_column(0.01, "throughput"),
        Column("Largest gap in eight losses", lambda samples: maximum(loss_gaps(samples)), ".4f"),
        Column(
            "Gap over its tolerance",
            share_of_loss_tolerance,
            ".2f",
            most=1,
            shown=False,
            judged_in_trials=True,
        ),
    ],
)
TRAINING_COSTS = Table(
    "Method",
    METHODS,
    [
        Column("perflane, GB", median("peak_memory_gb"), ".2f"),
        peer_column("As installed", median("installed_gb"), ".2f"),
        peer_column("Compiled", median("compiled_gb"), ".2f"),
        stage_times("Forward, backward, optimizer, ms", "forward", "backward", "optimizer"),
        Column("TFLOPS", median("tflops"), ".0f"),
        memory_check("Memory over installed", ratio("peak_memory_gb", "installed_gb")),
        memory_check("Memory over compiled", ratio("peak_memory_gb", "compiled_gb")),
        memory_check(
            "Memory over LoRA's", ratio("peak_memory_gb", "lora_gb"), most=0.65, rows=["qlora"]
        ),
    ],
)


def errors(title: str, peer: str, *rows: str) -> Table:
    columns = [
        Column("perflane", median("perflane"), "#.3g"),
        Column(f"{peer} in BF16", median("peer"), "#.3g"),
        Column("Ratio", ratio("perflane", "peer"), ".2f", most=1.5, judged_in_trials=True),
    ]
    return Table(title, rows, columns)


DIFFUSION_ERRORS = errors(
    "Output",
    "diffusers",
    "wan-velocity",
    "wan-video",
    "cosmos-velocity",
    "sdxl-noise",
    "sdxl-image",
)
LLM_ERRORS = errors("Logits", "transformers", "phi-2", "llama-3-8b", "opt-1.3b", "mixtral-8x7b")
CHECKPOINT_ERRORS = errors("Real checkpoint", "transformers", "logits")
CAPTION_ERRORS = errors(
    "BLIP-2", "transformers", "vision_encoder", "qformer", "text_encoder", "logits"
)


def wan_headline(rows: Rows) -> str:
    time_s, lead = median("perflane")(rows["all"]), ratio("tuned", "perflane")(rows["all"])
    return f"{time_s:.2f} s a video, {lead:.2f} times as fast as compiled diffusers"


def sdxl_headline(rows: Rows) -> str:
    samples = rows["sdxl-batch1"]
    time_s, lead = median("perflane")(samples), ratio("diffusers", "perflane")(samples)
    return f"{time_s:.2f} s an image, {lead:.2f} times as fast as compiled diffusers"


def llama_cpp_headline(rows: Rows) -> str:
    bf16, int4 = (LEAD_OVER_LLAMA_CPP(rows[row]) for row in ("tg128", "tg128-int4"))
    rate = median("perflane")(rows["tg128"])
    return f"{rate:.0f} tokens/s, {bf16:.2f} times llama.cpp; in 4 bits {int4:.2f} times"


def captions_headline(rows: Rows) -> str:
    samples = rows["blip2-flan-t5-xl"]
    rate, lead = median("perflane")(samples), ratio("perflane", "transformers")(samples)
    return f"{rate:.1f} images/s, {lead:.1f} times transformers as installed"


def training_headline(rows: Rows) -> str:
    leads = [ratio("throughput", "compiled")(rows[method]) for method in ("lora", "full")]
    return f"{span(leads, '.1f')} times as fast as `torch.compile`"
