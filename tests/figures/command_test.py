"""figures.py in a copy of the tools, with stand-ins for perflane and for the scripts' measuring."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import made_up
from made_up import COMPARISONS, ROOT

COMMIT = "abcdef0123" * 4
DOCTOR = """#!/bin/sh
cp "$(dirname "$0")/machine.json" "${3#--snapshot=}"
"""
SCRIPT = """
import os, signal
import harness

def measure(args):
    yield harness.Fact("peer", "9.9")
    for name, samples in {rows!r}.items():
        yield harness.Row(name, samples)
    {ending}

parser = harness.parser_for("", processes=3, has_tiny=True)
parser.add_argument("--rounds", type=int, default=1)
harness.run(parser, measure)
"""
CAPTIONS_ROW = "| BLIP2-FlanT5-XL captions | 30.0 images/s, 15.0 times transformers as installed"


class Command(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.scripts = self.root / "tools" / "peers"
        shutil.copytree(ROOT / "tools" / "peers", self.scripts)
        self.page, self.readme = self.root / "docs" / "results.md", self.root / "README.md"
        self.committed, self.other = self.root / "docs" / "results.json", self.root / "other.json"
        marks = (f"<!--figures:{x}-->\nOld {x}.\n<!--/figures:{x}-->" for x in COMPARISONS)
        self.write(self.page, "\nProse.\n".join(marks))
        headlines = [each.headline for each in COMPARISONS.values() if each.headline]
        self.write(self.readme, "".join(f"| {x.workload}, once | Old |\n" for x in headlines))
        self.write(self.committed, "{}\n")
        self.build = self.root / "build"
        self.write(self.build / "bin" / "perflane", DOCTOR).chmod(0o755)
        self.set_gpus("Made-up GPU")
        for worker in ("storage", "caption", "linalg", "gemm", "memory"):
            self.stamp(worker, COMMIT, "clean")

    def write(self, file, text):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def stamp(self, worker, commit, state):
        file = self.build / "libexec" / "perflane" / f".perflane-{worker}.commit"
        return self.write(file, f"{commit}\n{state}\n/checkout\n")

    def set_gpus(self, *names):
        snapshot = {
            "host": {"cpus": 4, "os": "Debian", "kernel": "6.1"},
            "software": {"driver": "580.1", "cuda_runtime": "13.0", "cudnn": None},
        }
        machine = {"cpu_model": "CPU", "gpus": [{"name": x} for x in names], "snapshot": snapshot}
        self.write(self.build / "bin" / "machine.json", json.dumps(machine))

    def script(self, name, rows=None, ending=""):
        text = SCRIPT.format(rows=rows or made_up.rows(name), ending=ending)
        self.write(self.scripts / COMPARISONS[name].script, text)

    def figures(self, status, *words):
        command = [sys.executable, "-B", self.scripts / "figures.py", *words]
        variables = os.environ | {"TMPDIR": str(self.root)}  # A kill leaves its folder behind.
        ended = subprocess.run(command, env=variables, capture_output=True, text=True)
        self.assertEqual(ended.returncode, status, ended.stdout + ended.stderr)
        return ended.stdout + ended.stderr

    def merge(self, status, **results):
        return self.figures(status, "merge", self.write(self.other, json.dumps(results)))

    def saved(self, file=None):
        return json.loads((file or self.committed).read_text())

    def docs(self):
        return [file.read_text() for file in (self.committed, self.page, self.readme)]

    def section(self, name):
        return self.page.read_text().split(f"figures:{name}-->")[1].removesuffix("<!--/").strip()

    def test_a_run_saves_the_samples_with_their_commit_and_machine(self):
        self.script("captions")
        self.stamp("caption", COMMIT, "dirty")
        self.figures(0, "run", "captions", "--", "--rounds", "7")
        found = self.saved()["captions"]
        expected = made_up.result(
            "captions",
            timestamp=found["provenance"]["timestamp"],
            commit=COMMIT,
            commit_dirty=True,
            cpu="CPU",
            cpus=4,
            system="Debian, Linux 6.1",
            cuda_stack={"driver": "580.1", "CUDA": "13.0"},
            options=["--processes=3", "--rounds=7"],
            facts={"peer": "9.9"},
        )
        self.assertEqual(found, expected)
        self.assertIn("at commit abcdef0 with uncommitted", self.section("captions"))
        self.assertIn(f"{CAPTIONS_ROW} (Made-up GPU) |\n", self.readme.read_text())
        self.figures(0, "docs", "--check")

    def test_only_a_comparison_with_a_result_changes_its_text(self):
        _, page, readme = self.docs()
        self.merge(0, deviation=made_up.result("deviation", gpus=["A | <b>GPU"]))
        section = (
            "\n| Work | Deviation |\n|---|--:|\n| `gemm` | 0.10% |\n| `copy-by-memcpy` | 0.10% |\n"
            "| `copy-by-kernel` | 0.10% |\n\n"
            "`deviation.py --rounds=3` on 2026-03-04, at commit 0123456: A \\| \\<b\\>GPU with 16 "
            "cores of Made-up CPU, driver 1.2,\ntorch 3.4.\n"
        )
        self.assertEqual(self.docs()[1:], [page.replace("Old deviation.", section), readme])

    def test_the_real_pages_have_a_place_for_every_result(self):
        shutil.copy(ROOT / "README.md", self.readme)
        shutil.copy(ROOT / "docs" / "results.md", self.page)
        self.merge(0, **{name: made_up.result(name) for name in COMPARISONS})
        self.assertEqual(self.page.read_text().count("0123456"), len(COMPARISONS))
        self.assertEqual(self.readme.read_text().count("(Made-up GPU)"), 8)
        self.figures(0, "docs", "--check")

    def test_the_check_fails_on_an_edited_figure_and_docs_restores_it(self):
        self.merge(0, captions=made_up.result("captions"))
        before = self.docs()
        for file in (self.page, self.readme):
            file.write_text(file.read_text().replace("15.0", "16.0"))
            self.assertIn(f"{file.name} differs", self.figures(1, "docs", "--check"))
            self.figures(0, "docs")
            self.assertEqual(self.docs(), before)

    def test_a_lost_mark_is_an_error(self):
        self.page.write_text(self.page.read_text().replace("<!--/figures:wan-->", ""))
        self.assertIn("figures:wan--> must stand once", self.figures(1, "docs", "--check"))

    def test_a_missed_target_is_saved_shown_and_fails_the_command(self):
        rows = made_up.rows("captions")
        rows["blip2-flan-t5-xl"]["peak_gb"] = [9.6]
        self.script("captions", rows)
        miss = "`blip2-flan-t5-xl`, Over weights and cache: 1.200, for at most 1.150"
        self.assertIn(f"captions: MISSED {miss}", self.figures(1, "run", "captions"))
        self.assertEqual(self.saved()["captions"]["measurement"]["missed"], [miss])
        self.assertIn(f"- **Missed:** {miss}.", self.section("captions"))
        self.assertIn("(Made-up GPU; a target was missed) |", self.readme.read_text())

    def test_a_failure_keeps_the_earlier_result_and_the_others_still_run(self):
        self.merge(0, linalg=made_up.result("linalg"))
        self.script("linalg", ending="raise RuntimeError('out of memory')")
        self.script("captions")
        self.assertIn("linalg: FAILED", self.figures(1, "run", "linalg", "captions"))
        self.assertEqual(self.saved()["linalg"], made_up.result("linalg"))
        self.assertEqual(self.saved()["captions"]["provenance"]["commit"], COMMIT)

    def test_a_kill_loses_only_the_comparison_that_was_running(self):
        self.merge(0, linalg=made_up.result("linalg"))
        self.script("captions")
        self.script("linalg", ending="os.kill(os.getppid(), signal.SIGKILL); os._exit(0)")
        self.figures(-signal.SIGKILL, "run", "captions", "linalg")
        self.assertEqual(self.saved()["linalg"], made_up.result("linalg"))
        self.assertEqual(self.saved()["captions"]["provenance"]["commit"], COMMIT)
        self.figures(0, "docs", "--check")

    def test_an_install_runs_with_no_docs_and_its_file_is_merged_later(self):
        shutil.move(self.root / "docs", self.root / "away")
        for worker in ("caption", "linalg"):
            self.stamp(worker, COMMIT, "clean").unlink()
            installed = self.build / "share" / "perflane" / "commits" / f"perflane-{worker}"
            self.write(installed, f"{'1' * 40}\nclean\n")
        for name in ("captions", "linalg"):
            self.script(name)
            self.figures(0, "run", name, "--build", self.build, "--output", self.other)
        shutil.move(self.root / "away", self.root / "docs")
        self.assertNotIn(CAPTIONS_ROW, self.readme.read_text())
        self.figures(0, "merge", self.other)
        self.assertEqual(list(self.saved()), ["captions", "linalg"])
        self.assertEqual(self.saved(), self.saved(self.other))
        self.assertIn("commit 1111111:", self.section("linalg"))

    def test_an_install_has_each_stamp_without_the_checkout(self):
        prefix = self.root / "prefix"
        self.write(prefix / "share" / "perflane" / "commits" / "perflane-gone", "old\nclean\n")
        variables = [
            f"-Dworker_dir={self.build}/libexec/perflane",
            f"-DCMAKE_INSTALL_PREFIX={prefix}",
        ]
        subprocess.run(
            ["cmake", *variables, "-P", ROOT / "tools/install_commits.cmake"], check=True
        )
        found = {x.name: x.read_text() for x in (prefix / "share/perflane/commits").iterdir()}
        workers = ("storage", "caption", "linalg", "gemm", "memory")
        self.assertEqual(found, {f"perflane-{x}": f"{COMMIT}\nclean\n" for x in workers})

    def test_a_merge_keeps_the_newer_result(self):
        newer = made_up.result("wan", timestamp="2026-03-05T00:00:00+00:00")
        self.merge(0, wan=made_up.result("wan"))
        self.merge(0, wan=newer)
        self.assertIn("left out", self.merge(0, wan=made_up.result("wan")))
        self.assertEqual(self.saved(), {"wan": newer})

    def test_a_trial_changes_no_docs_however_it_is_asked_for(self):
        before = self.docs()
        self.script("captions")
        self.figures(0, "run", "captions", "--tiny")
        self.figures(0, "run", "captions", "--tiny", "--output", self.committed)
        self.assertIn("from a trial", self.figures(1, "run", "captions", "--", "--tiny"))
        self.figures(0, "run", "captions", "--tiny", "--output", self.other)
        self.assertIn("from a trial", self.figures(1, "merge", self.other))
        self.assertEqual(self.docs(), before)
        shutil.copy(self.other, self.committed)
        self.assertIn("from a trial", self.figures(1, "docs"))
        self.assertEqual(self.docs()[1:], before[1:])

    def test_a_trial_does_not_replace_a_real_result_that_waits_to_be_merged(self):
        self.script("captions")
        self.figures(0, "run", "captions", "--output", self.other)
        real = self.saved(self.other)
        said = self.figures(1, "run", "captions", "--tiny", "--output", self.other)
        self.assertIn("would replace a whole one", said)
        self.assertEqual(self.saved(self.other), real)

    def test_a_merge_refuses_unfit_results_and_takes_the_rest(self):
        said = self.merge(
            1,
            wan=made_up.result("wan", gpus=[]),
            sdxl=made_up.result("sdxl", gpus=["NVIDIA GB10 (simulated)"]),
            cosmos=made_up.result("cosmos", rows={}),
            nothing=made_up.result("wan"),
            storage=made_up.result("storage", gpus=[]),
        )
        for reason in ("with no GPU", "simulated machine", "lacks cosmos-pass", "named 'nothing'"):
            self.assertIn(reason, said)
        self.assertEqual(list(self.saved()), ["storage"])
        self.assertIn("0123456: 16 cores of Made-up CPU, torch 3.4.", self.section("storage"))

    def test_nothing_runs_without_a_gpu_or_one_known_commit(self):
        self.script("gemm-and-copies")
        self.set_gpus()
        self.assertIn("needs a GPU", self.figures(1, "run", "gemm-and-copies"))
        self.set_gpus("Made-up GPU")
        other = self.stamp("memory", "2" * 40, "clean")
        self.assertIn("different commits", self.figures(1, "run", "gemm-and-copies"))
        other.unlink()
        self.assertIn("which commit perflane-memory", self.figures(1, "run", "gemm-and-copies"))
        self.assertEqual(self.saved(), {})

    def test_a_build_during_the_run_fails_it(self):
        stamp = self.stamp("linalg", COMMIT, "clean")
        self.script("linalg", ending=f"open({str(stamp)!r}, 'w').write('new\\nclean')")
        self.assertIn("built again", self.figures(1, "run", "linalg"))
        self.assertEqual(self.saved(), {})

    def test_a_damaged_file_is_named_and_nothing_is_changed(self):
        before = self.docs()
        self.script("captions")
        words = json.dumps({"wan": made_up.result("wan", rows={"all": {"perflane": ["2"]}})})
        for text in ('{"wan": {"prov', "[]", '{"wan": {}}', words):
            self.write(self.other, text)
            for command in (["merge"], ["run", "captions", "--output"]):
                self.assertIn("other.json cannot be read", self.figures(1, *command, self.other))
            self.assertEqual(self.other.read_text(), text)
        said = self.merge(1, cosmos=made_up.result("cosmos", rows={"cosmos-pass": {}}))
        self.assertIn("cosmos lacks samples", said)
        self.assertEqual(self.docs(), before)

    def test_the_list_gives_needs_time_and_the_result_s_date(self):
        self.merge(0, wan=made_up.result("wan"))
        lines = [" ".join(line.split()) for line in self.figures(0, "list").splitlines()]
        self.assertIn("wan 6 no 2026-03-04 a GPU, torch, transformers, diffusers", lines)
        self.assertIn("deviation 1 no none a GPU", lines)


if __name__ == "__main__":
    unittest.main()
