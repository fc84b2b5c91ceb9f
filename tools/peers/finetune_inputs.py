"""perflane's seeded weights and samples, and its NF4 rounding, made again for PyTorch."""

import torch

MASK = 2**64 - 1
MAX_WORDS = 256
NF4_BLOCK = 64
# perflane's names for the layers that get adapters.
ADAPTED = {"q_proj": "q", "k_proj": "k", "v_proj": "v", "dense": "out", "out_proj": "out"}


def signed(bits: int) -> int:
    return (bits + 2**63 & MASK) - 2**63


def seeded_integers(seed: int, count: int, device: str = "cpu") -> torch.Tensor:
    """The top 24 bits of perflane's seeded_bits, for indices from 0. The arithmetic wraps."""

    def shifted(x: torch.Tensor, by: int) -> torch.Tensor:
        return (x >> by) & (MASK >> by)

    bits = torch.arange(1, count + 1, device=device) + signed(seed << 40)
    bits = bits * signed(0x9E3779B97F4A7C15)
    bits = (bits ^ shifted(bits, 30)) * signed(0xBF58476D1CE4E5B9)
    bits = (bits ^ shifted(bits, 27)) * signed(0x94D049BB133111EB)
    return shifted(bits ^ shifted(bits, 31), 40)


def conversations(count: int, vocabulary: int, max_tokens: int) -> list[list[int]]:
    """The first samples of bench/workloads/finetune/conversations.cpp."""
    words = min(max(vocabulary // 8, 1), MAX_WORDS)
    sizes = (4 + seeded_integers(1, 2 * count) % 16).view(count, 2).prod(1)
    successors = (seeded_integers(2, words) % words).tolist()
    samples = []
    for index, length in enumerate((max_tokens * sizes // 192).clamp(2, max_tokens).tolist()):
        text: list[int] = []
        for draw in (seeded_integers(3 + index, length) % (4 * words)).tolist():
            text.append(draw % words if not text or draw < words else successors[text[-1]])
        samples.append([(word + 1) * (vocabulary // words) - 1 for word in text])
    return samples


def fill(weight: torch.Tensor, name: str, centre: float, half_width: torch.Tensor) -> None:
    """As seeded_weights::fill. `half_width` is a tensor so that it is rounded as a C++ float is."""
    seed = 0xCBF29CE484222325
    for letter in name.encode():
        seed = (seed ^ letter) * 0x100000001B3 & MASK
    uniform = seeded_integers(seed ^ seed >> 32, weight.numel(), weight.device).double()
    values = (centre + half_width.item() * (uniform * 2**-23 - 1)).float()
    weight.data.copy_((values.view(torch.int32) & -0x10000).view(torch.float32).view_as(weight))


def seed_decoder(model: torch.nn.Module) -> None:
    for name, weight in model.named_parameters():
        if name.endswith(".bias"):
            fill(weight, name, 0, torch.tensor(0.05))
        elif weight.dim() == 1:
            fill(weight, name, 1, torch.tensor(0.1))
        else:
            inputs = torch.tensor(float(weight.shape[1]))
            own_table = "embed_" in name and not model.config.tie_word_embeddings
            gain = inputs.sqrt() if own_table else 1
            fill(weight, name, 0, gain * torch.tensor(3.0).div(inputs).sqrt())


def adapters_of(model: torch.nn.Module) -> dict[str, torch.Tensor]:
    """A peft model's adapters, by perflane's names."""
    adapters = {}
    for name, weight in model.named_parameters():
        if ".lora_" in name:
            layer, _, part, matrix = name.split(".layers.")[1].split(".")[:4]
            adapters[f"layers.{layer}.{ADAPTED[part]}.{matrix}.weight"] = weight
    return adapters


def seed_adapters(model: torch.nn.Module) -> None:
    for name, weight in adapters_of(model).items():
        if "lora_A" in name:
            fill(weight, name, 0, torch.tensor(float(weight.shape[1])).sqrt().reciprocal())


def nf4_levels() -> torch.Tensor:
    """As QLoRA derives them: eight quantiles of the normal distribution above 0, seven below."""
    outermost = 0.9677083
    above = torch.special.ndtri(torch.linspace(outermost, 0.5, 9)[:-1].double())
    below = -torch.special.ndtri(torch.linspace(outermost, 0.5, 8)[:-1].double())
    levels = torch.cat([below, torch.zeros(1), above.flip(0)]).float()
    return levels / levels.max()


def round_layers_to_nf4(model: torch.nn.Module) -> None:
    """Gives the layers' matrices the values that NF4 holds. They keep their type and size."""
    for name, weight in model.named_parameters():
        if ".layers." in name and weight.dim() == 2:
            levels = nf4_levels().to(weight.device)
            blocks = weight.data.float().view(-1, NF4_BLOCK)
            scales = blocks.abs().amax(1, keepdim=True)
            codes = torch.bucketize(blocks / scales, (levels[1:] + levels[:-1]) / 2)
            weight.data.copy_((levels[codes] * scales).view_as(weight))
