"""Reads compiled kernels with cuobjdump, and names each one that a GB10 could not launch."""

import argparse
import math
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

# Compute capability 12.1, from the CUDA Programming Guide and the toolkit's cuda_occupancy.h.
ARCHITECTURES = {"sm_121", "sm_121a", "sm_121f"}
MAX_THREADS = 1024
MAX_REGISTERS = 65536
MAX_SHARED_BYTES = 101376
# The driver's own part of a block's shared memory, which cuobjdump counts as the kernel's.
RESERVED_SHARED_BYTES = 1024


@dataclass(frozen=True)
class Kernel:
    name: str
    registers_per_thread: int
    launch_bound: int | None
    static_shared_bytes: int
    dynamic_arrays: frozenset[str]


def dump(cuobjdump: Path, option: str, program: Path) -> Iterator[tuple[str, str]]:
    """Yields the architecture and the listing of each piece of device code in the program."""
    result = subprocess.run([cuobjdump, option, program], capture_output=True, text=True)
    if result.returncode != 0 and "does not contain device code" not in result.stderr:
        sys.exit(f"cuobjdump cannot read {program}: {result.stderr}")
    pieces = re.split(r"^Fatbin \w+ code:\n=+\narch = (\w+)$", result.stdout, flags=re.M)
    return zip(pieces[1::2], pieces[2::2], strict=True)


def launch_bounds(elf: str) -> Iterator[tuple[str, int]]:
    for name, attributes in re.findall(r"^\.nv\.info\.(\S+)$(.*?)(?=^\.|\Z)", elf, re.M | re.S):
        if bound := re.search(r"EIATTR_(?:MAX_THREADS|REQNTID)\n.*\n\s*Value:(.*)", attributes):
            yield name, math.prod(int(extent, 16) for extent in bound[1].split())


def dynamic_arrays(ptx: str) -> Iterator[tuple[str, frozenset[str]]]:
    """Yields each kernel's name, and the `extern __shared__` arrays that it uses."""
    arrays = frozenset(re.findall(r"^\.extern \.shared .* (\S+)\[\];", ptx, re.M))
    for name, body in re.findall(r"\.entry (\w+)(.*?)(?=\.entry |^\.extern |\Z)", ptx, re.M | re.S):
        yield name, arrays.intersection(re.findall(r"\w+", body))


def read_kernels(cuobjdump: Path, program: Path) -> tuple[list[Kernel], set[str]]:
    """Returns the kernels with code for a GB10, and the names of those without."""

    def for_gb10(option: str) -> str:
        pieces = dump(cuobjdump, option, program)
        return "".join(text for architecture, text in pieces if architecture in ARCHITECTURES)

    bounds = dict(launch_bounds(for_gb10("--dump-elf")))
    arrays = dict(dynamic_arrays(for_gb10("--dump-ptx")))
    usage = re.findall(
        r"Function (\S+):\s+REG:(\d+) STACK:\d+ SHARED:(\d+)", for_gb10("--dump-resource-usage")
    )
    kernels = [
        Kernel(
            name,
            int(registers),
            bounds.get(name),
            max(0, int(shared) - RESERVED_SHARED_BYTES),
            arrays.get(name, frozenset()),
        )
        for name, registers, shared in usage
    ]
    every_name = {
        name
        for option in ("--dump-resource-usage", "--dump-ptx")
        for _, text in dump(cuobjdump, option, program)
        for name in re.findall(r"(?:^ Function|\.entry) (\w+)", text, re.M)
    }
    return kernels, every_name - {kernel.name for kernel in kernels}


def round_up(value: int, step: int) -> int:
    return math.ceil(value / step) * step


def faults(kernel: Kernel, dynamic_bytes: dict[str, int]) -> Iterator[str]:
    # A kernel that states no bound may be launched with a block of any size.
    threads = kernel.launch_bound or MAX_THREADS
    if threads > MAX_THREADS:
        yield f"is bound to {threads} threads, of {MAX_THREADS}"
    # Registers go in eights to each thread, and to four warps at a time.
    registers = round_up(kernel.registers_per_thread, 8) * round_up(threads, 4 * 32)
    if registers > MAX_REGISTERS:
        yield (
            f"needs {registers} registers for {threads} threads, of {MAX_REGISTERS}; "
            "state its largest block with __launch_bounds__"
        )
    dynamic = 0
    for array in sorted(kernel.dynamic_arrays):
        # In a namespace, an array's name is mangled: its length comes before it, and E after.
        stated = [
            size
            for name, size in dynamic_bytes.items()
            if array == name or array.endswith(f"{len(name)}{name}E")
        ]
        if not stated:
            yield f"has dynamic shared memory; state its largest size with --dynamic {array} BYTES"
        dynamic = max([dynamic, *stated])
    if (shared := kernel.static_shared_bytes + dynamic) > MAX_SHARED_BYTES:
        yield f"needs {shared} bytes of shared memory, of {MAX_SHARED_BYTES}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuobjdump", type=Path)
    parser.add_argument("programs", type=Path, nargs="+")
    parser.add_argument(
        "--dynamic",
        nargs=2,
        action="append",
        default=[],
        metavar=("ARRAY", "BYTES"),
        help="the most that any launch gives an extern __shared__ array, which no binary says",
    )
    arguments = parser.parse_args()
    dynamic_bytes = {array: int(size) for array, size in arguments.dynamic}

    names: set[str] = set()
    found: list[str] = []
    for program in arguments.programs:
        kernels, missing = read_kernels(arguments.cuobjdump, program)
        names |= missing | {kernel.name for kernel in kernels}
        found += [f"{program.name}: {name} has no code for sm_121" for name in sorted(missing)]
        for kernel in kernels:
            found += [f"{program.name}: {kernel.name} {f}" for f in faults(kernel, dynamic_bytes)]
    print(*found, f"Kernels: {len(names)}. Faults: {len(found)}.", sep="\n")
    return 1 if found or not names else 0


if __name__ == "__main__":
    sys.exit(main())
