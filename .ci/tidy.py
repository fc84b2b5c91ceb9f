"""Runs clang-tidy for .ci/lint, on those translation units that it has not yet found clean.

A clean result is kept under a hash of the tool's version, its settings and the unit's command, with
the hash of every file that the unit included. No path in it names the checkout.
"""

import argparse
import functools
import hashlib
import json
import re
import shlex
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CONFIG = ROOT / ".clang-tidy"
KEPT_SECONDS = 30 * 24 * 3600


@dataclass
class Unit:
    """A source, or a batch of them, as the build compiles it."""

    file: Path
    directory: Path
    command: list[str]

    def sources(self) -> set[Path]:
        if self.file.suffix != ".cxx":
            return {self.file}
        return {ROOT / name for name in re.findall(r'#include "(.*)"', self.file.read_text())}


def read_units(build: Path) -> list[Unit]:
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file, command = Path(entry["file"]), shlex.split(entry["command"])
        if file.suffix not in (".cpp", ".cxx") or not file.is_file():
            continue
        # Clang cannot read GCC's precompiled headers, and they would hide a missing include.
        for index, word in enumerate(command):
            if word.endswith("/cmake_pch.hxx"):
                del command[index - 1 : index + 1]
                break
        # Clang's warnings are findings like the others, whether or not the build has -Werror.
        command = [word for word in command if not word.startswith(("-Werror", "--param="))]
        units.append(Unit(file, Path(entry["directory"]), command))
    return units


@functools.cache
def hash_of(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else "absent"


class Linter:
    def __init__(self, build: Path, cache: Path, reported: list[str]) -> None:
        self.started = time.time()
        self.places = {"@build@": str(build), "@root@": str(ROOT)}
        self.cache = cache
        self.reported = reported
        version = subprocess.check_output(["clang-tidy", "--version"], text=True)
        self.settings = [
            re.sub(r"Host CPU.*", "", version),
            hash_of(CONFIG),
            hash_of(Path(__file__)),
            *reported,
        ]

    def portable(self, text: str) -> str:
        for name, place in self.places.items():
            text = re.sub(re.escape(place) + r'(?=[/"]|$)', name, text)
        return text

    def local(self, text: str) -> Path:
        for name, place in self.places.items():
            text = text.replace(name, place)
        return Path(text)

    def results_of(self, unit: Unit) -> Path:
        """The folder with a file for each set of inputs with which this command was clean."""
        key = json.dumps([self.settings, [self.portable(word) for word in unit.command]])
        return self.cache / hashlib.sha256(key.encode()).hexdigest()

    def is_known_clean(self, unit: Unit) -> bool:
        for result in self.results_of(unit).glob("*.json"):
            inputs = json.loads(result.read_text())
            if all(hash_of(self.local(name)) == digest for name, digest in inputs.items()):
                result.touch()
                return True
        return False

    def remember(self, unit: Unit, inputs: list[Path]) -> None:
        if any(file.stat().st_mtime >= self.started for file in [CONFIG, *inputs]):
            return  # What was checked may not be what is there now.
        text = json.dumps({self.portable(str(file)): hash_of(file) for file in inputs})
        folder = self.results_of(unit)
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as partial:
            partial.write(text)
        Path(partial.name).rename(folder / f"{hashlib.sha256(text.encode()).hexdigest()}.json")

    def forget_unused(self) -> None:
        for result in self.cache.glob("*/*"):
            if result.stat().st_mtime < self.started - KEPT_SECONDS:
                result.unlink(missing_ok=True)

    def check(self, unit: Unit) -> bool:
        paths = (re.sub(r"[][\\.*^$+?(){}|]", r"\\\g<0>", f"{ROOT}/{p}") for p in self.reported)
        with tempfile.TemporaryDirectory() as folder:
            headers = Path(folder, "headers")
            headers.touch()
            listing = ["-header-include-file", str(headers), "-sys-header-deps"]
            arguments = unit.command + [word for item in listing for word in ("-Xclang", item)]
            entry = {"file": unit.file, "directory": unit.directory, "arguments": arguments}
            Path(folder, "compile_commands.json").write_text(json.dumps([entry], default=str))
            options = [f"--config-file={CONFIG}", f"--header-filter=^({'|'.join(paths)})"]
            command = ["clang-tidy", "--quiet", "-p", folder, *options, str(unit.file)]
            ended = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            included = {unit.directory / name for name in headers.read_text().splitlines()}
        # The count is of the warnings that it hid in other projects' headers.
        findings = re.sub(rb"(?m)^\d+ warnings? generated\.\n", b"", ended.stdout)
        print(findings.decode(errors="replace"), end="", flush=True)
        if ended.returncode == 0 and not findings:
            self.remember(unit, [unit.file, *sorted(included)])
        return ended.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--jobs", type=int, required=True)
    parser.add_argument("--files", nargs="+", required=True, help="the sources to check")
    parser.add_argument("--reported", nargs="+", required=True, help="paths whose findings count")
    options = parser.parse_args()

    files = {ROOT / name for name in options.files}
    units = [unit for unit in read_units(options.build) if unit.sources() & files]
    if not units:
        sys.exit(f"error: {options.build} compiles none of these files; is it this checkout's?")
    # Such as those that need CUDA, in a build without it.
    for file in sorted(files.difference(*(unit.sources() for unit in units))):
        name = file.relative_to(ROOT)
        print(f"==> tidy: leaving out {name}, which {options.build} does not compile")

    linter = Linter(options.build, options.cache, options.reported)
    unknown = [unit for unit in units if not linter.is_known_clean(unit)]
    print(f"==> tidy: checking {len(unknown)} of {len(units)} units", flush=True)
    unknown.sort(key=lambda unit: len(unit.sources()), reverse=True)
    with ThreadPoolExecutor(options.jobs) as pool:
        verdicts = list(pool.map(linter.check, unknown))
    linter.forget_unused()
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
