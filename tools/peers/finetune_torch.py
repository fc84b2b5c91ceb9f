"""perflane's training steps in PyTorch, transformers and peft. There is no dropout in either."""

from dataclasses import dataclass

import finetune_inputs
import peft
import torch
import transformers
from transformers.integrations.sdpa_attention import sdpa_attention_forward

NO_TARGET = -100


@dataclass(frozen=True)
class Recipe:
    """The params of the workload."""

    method: str
    batch: int
    accumulation: int
    tokens: int
    learning_rate: float
    rank: int = 16
    alpha: float = 32


def prepared(model: torch.nn.Module, recipe: Recipe) -> torch.nn.Module:
    """The model with what the method trains."""
    if recipe.method == "full":
        return model
    if recipe.method == "qlora":
        finetune_inputs.round_layers_to_nf4(model)
    layers = {name.rpartition(".")[2] for name, _ in model.named_modules()}
    targets = sorted(layers & finetune_inputs.ADAPTED.keys())
    lora = peft.LoraConfig(r=recipe.rank, lora_alpha=recipe.alpha, target_modules=targets)
    return peft.get_peft_model(model, lora)


def compiled(model: torch.nn.Module, backend: str) -> torch.nn.Module:
    """As one graph. While it is traced, transformers builds a dense mask for any attention that it
    knows by name, which would cost the peer its causal kernel."""
    transformers.AttentionInterface.register("maskless", sdpa_attention_forward)
    model.set_attn_implementation("maskless")
    return torch.compile(model, backend=backend, dynamic=False, fullgraph=True)


class Trainer:
    """Mixed precision on a GPU, as transformers' own trainer has it; FP32 on the CPU."""

    def __init__(self, model: torch.nn.Module, recipe: Recipe, steps: int) -> None:
        # With no dropout, train() would only make OPT draw a number for each layer that it might
        # drop, and that branch breaks torch.compile's graph.
        self.model = model.eval()
        self.device = model.device.type
        self.precision = torch.float16 if recipe.method == "full" else torch.bfloat16
        trained = [weight for weight in model.parameters() if weight.requires_grad]
        self.optimizer = torch.optim.AdamW(trained, lr=recipe.learning_rate, fused=True)
        self.scaler = torch.amp.GradScaler(self.device, enabled=recipe.method == "full")

        count = steps * recipe.accumulation * recipe.batch
        samples = finetune_inputs.conversations(count, model.config.vocab_size, recipe.tokens)
        padded = [sample + [NO_TARGET] * (recipe.tokens - len(sample)) for sample in samples]
        shape = (steps, recipe.accumulation, recipe.batch, recipe.tokens)
        self.labels = torch.tensor(padded, device=self.device).view(shape)

    def add_gradients(self, step: int) -> torch.Tensor:
        """Gives the loss. Padding comes last, where causal attention needs no mask for it."""
        targets = (self.labels[step, ..., 1:] != NO_TARGET).sum()
        losses = []
        for labels in self.labels[step]:
            with torch.autocast(self.device, self.precision, enabled=self.device == "cuda"):
                loss = self.model(
                    labels.clamp(min=0), labels=labels, num_items_in_batch=targets, use_cache=False
                ).loss
            self.scaler.scale(loss).backward()
            losses.append(loss.detach())
        return torch.stack(losses).sum()

    def train(self) -> list[float]:
        """Each step's loss. It waits for the device only at the end."""
        losses = []
        for step in range(len(self.labels)):
            self.optimizer.zero_grad()
            losses.append(self.add_gradients(step))
            self.scaler.step(self.optimizer)
            self.scaler.update()
        return [float(loss) for loss in losses]
