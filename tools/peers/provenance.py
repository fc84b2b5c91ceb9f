"""Which commit a build folder or an install was built from, and on what machine it runs."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from results_file import Provenance

CUDA_STACK = {"driver": "driver", "CUDA": "cuda_runtime", "cuBLASLt": "cublaslt", "cuDNN": "cudnn"}


def commit_of(build: Path, workers: Sequence[str]) -> tuple[str, bool]:
    """The commit that those workers were built from, and whether its tree was dirty."""
    stamps = []
    for worker in workers:
        built = build / "libexec" / "perflane" / f".perflane-{worker}.commit"
        installed = build / "share" / "perflane" / "commits" / f"perflane-{worker}"
        stamp = built if built.is_file() else installed
        if not stamp.is_file():
            raise SystemExit(
                f"{build} does not say which commit perflane-{worker} is from; build it in a git "
                "checkout, and pass that folder or an install of it as --build"
            )
        stamps.append(stamp.read_text().splitlines())
    commits = {lines[0] for lines in stamps}
    if len(commits) > 1:
        raise SystemExit(f"the workers in {build} are from different commits; build them all")
    return commits.pop(), any(lines[1] != "clean" for lines in stamps)


def describe(build: Path, workers: Sequence[str]) -> Provenance:
    commit, is_dirty = commit_of(build, workers)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "machine.json")
        doctor = [str(build / "bin" / "perflane"), "doctor", f"--store={folder}"]
        ended = subprocess.run([*doctor, f"--snapshot={file}"], capture_output=True, text=True)
        if not file.exists():
            raise SystemExit(f"`perflane doctor` did not describe this machine:\n{ended.stderr}")
        machine = json.loads(file.read_text())
    host, software = machine["snapshot"]["host"], machine["snapshot"]["software"]
    return Provenance(
        timestamp=datetime.now(UTC).isoformat(timespec="seconds"),
        commit=commit,
        commit_dirty=is_dirty,
        gpus=[gpu["name"] for gpu in machine["gpus"]],
        cpu=machine["cpu_model"],
        cpus=host["cpus"],
        system=f"{host['os']}, Linux {host['kernel']}",
        cuda_stack={name: software[key] for name, key in CUDA_STACK.items() if software.get(key)},
    )
