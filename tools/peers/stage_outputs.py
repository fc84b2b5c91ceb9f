"""Runs the programs that save a model's outputs, and sets those beside a reference."""

import argparse
import subprocess
from pathlib import Path

import numpy
import torch


def save(args: argparse.Namespace, name: str, *words: object) -> None:
    program = args.build / "tools" / "peers" / name
    if not program.is_file():
        raise SystemExit(f"{program} is missing; `cmake --install --component peers` adds it")
    subprocess.run([program, "reference" if args.tiny else "cuda", *map(str, words)], check=True)


def read(file: Path) -> torch.Tensor:
    return torch.from_numpy(numpy.fromfile(file, numpy.float32))


def relative_error(values: torch.Tensor, reference: torch.Tensor) -> float:
    wrong = values.double().flatten() - reference.flatten()
    return float(wrong.norm() / reference.double().norm())
