"""The docs say what the committed results make."""

import subprocess
import sys
import unittest

from made_up import COMPARISONS, ROOT


class Committed(unittest.TestCase):
    def test_the_docs_are_made_from_the_committed_results(self):
        command = [sys.executable, "-B", ROOT / "tools/peers/figures.py", "docs", "--check"]
        ended = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual((ended.returncode, ended.stdout + ended.stderr), (0, ""))

    def test_each_script_that_reports_samples_is_a_comparison(self):
        files = (ROOT / "tools" / "peers").glob("*.py")
        scripts = {file.name for file in files if "harness.run(" in file.read_text()}
        self.assertEqual(scripts, {each.script for each in COMPARISONS.values()})


if __name__ == "__main__":
    unittest.main()
