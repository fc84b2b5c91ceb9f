"""Each table's figures and targets."""

import math
import unittest

import made_up
from made_up import COMPARISONS, steady

# The first row of each table.
FIRST_ROWS = {
    "storage": ["`seq-read` | 2.040 | 2.000 (1.500–3.000) | 1.020"],
    "first-gates": ["`pytest` | 52 | 18 | 0"],
    "deviation": ["`gemm` | 0.10%"],
    "sampling": ["`gemm` | 8 | +0.100% | +0.011% | +0.189%"],
    "gemm-and-copies": ["`fp32` | 510.0 | 500.0 | 1.020", "`device-copy` | 510.0 | 500.0 | 1.020"],
    "linalg": ["`matrix-product-10000` | 40.0 | 50.0 | 1.250 | 0.10%"],
    "dataframes": ["`join-100m` | 20.0 | 90.0 | 60.0 (CuPy, unique) | 3.00 | 12.4 | 0.80 | 0.10%"],
    "wan": [
        "`text` | 2.000 | 2.300 | 2.400 | 1.20 | 3.500 | 1.75 | ",
        "`perflane` | 4.2 | 18,957 | 8,122",
    ],
    "sdxl": ["`sdxl-batch1` | 2.000 | 2.500 | 1.25 | 0.10%"],
    "cosmos": ["`cosmos-pass` | 2.000 | 2.500 | 1.25 | 0.10%"],
    "llama-cpp": ["`tg128` | 300.0 | 200.0 | 1.50 | 0.10%"],
    "experts": ["`mixtral-8x7b` | 110.0 |  | 0.10%"],
    "transformers": ["`opt-1.3b-batch1` | 240.0 |  |  |  | 1.050 | 0.10%"],
    "captions": [
        "`blip2-flan-t5-xl` | 30.0 | 2.00 | 15.0 | 8.40 | 1.050 | 5.0, 0.6, 2.6, 127.5 | 0.10%"
    ],
    "fine-tuning": [
        "`lora` | 90.0 | 30.0 | 3.00 | 45.0 | 2.00 | 0.10% | 0.0030",
        "`lora` | 6.00 | 20.00 | 10.00 | 20.0, 30.0, 1.0 | 500",
    ],
    "diffusion-accuracy": ["`wan-velocity` | 0.0120 | 0.0100 | 1.20"],
    "llm-accuracy": ["`phi-2` | 0.0120 | 0.0100 | 1.20"],
    "checkpoint-accuracy": ["`logits` | 0.0120 | 0.0100 | 1.20"],
    "caption-accuracy": ["`vision_encoder` | 0.0120 | 0.0100 | 1.20"],
}
HEADLINES = {
    "gemm-and-copies": "1.02 times PyTorch's rate",
    "linalg": "1.25 times PyTorch's rate",
    "dataframes": "3.0 times as fast as the best PyTorch or CuPy version tried",
    "wan": "2.00 s a video, 1.20 times as fast as compiled diffusers",
    "sdxl": "2.00 s an image, 1.25 times as fast as compiled diffusers",
    "llama-cpp": "300 tokens/s, 1.50 times llama.cpp; in 4 bits 1.50 times",
    "captions": "30.0 images/s, 15.0 times transformers as installed",
    "fine-tuning": "2.0 times as fast as `torch.compile`",
}
# A comparison, a row, its changed samples, and the one target that they miss.
MISSES = [
    ("storage", "mixed", {"perflane": [1.88]}, "Ratio: 0.940, for at least 0.950"),
    ("storage", "mixed", {"perflane": [2.12]}, "Ratio: 1.060, for at most 1.050"),
    ("first-gates", "cmake", {"wrong": [0, 1]}, "Wrong outcomes: 1, for at most 0"),
    ("deviation", "gemm", {"perflane": [99, 100, 101]}, "Deviation: 1.00%, for at most 0.30%"),
    ("sampling", "gemm", {"on": [996.0] * 8}, "95% from: -0.400%, for at least -0.300%"),
    ("linalg", "svd-2048", {"pytorch": [0.038]}, "Ratio of rates: 0.950, for at least 0.980"),
    ("dataframes", "sort-100m", {"peer: new": [0.028]}, "Speed-up: 1.40, for at least 1.50"),
    ("wan", "all", {"tuned": [2.2]}, "Lead over tuned: 1.10, for at least 1.20"),
    (
        "wan",
        "perflane",
        {"offloaded_mib": [8122, 8124]},
        "Spread of the offloaded peak, MiB: 2, for at most 0",
    ),
    ("llama-cpp", "pp2048", {"perflane": steady(260)}, "Ratio: 1.30, for at least 1.40"),
    (
        "experts",
        "gpt-oss-20b",
        {"copy": [0.275]},
        "`tg128`, of the limit: 40.0%, for at least 45.0%",
    ),
    ("transformers", "phi-2-batch1", {"limit": [480]}, "Of the limit: 50.0%, for at least 60.0%"),
    ("transformers", "phi-2-batch32", {"transformers": [96]}, "Lead: 2.50, for at least 3.00"),
    ("fine-tuning", "qlora", {"lora_gb": [8]}, "Memory over LoRA's: 0.750, for at most 0.650"),
    (
        "fine-tuning",
        "full",
        {"losses": [11.0, math.nan]},
        "Gap over its tolerance: nan, for at most 1.00",
    ),
    ("llm-accuracy", "phi-2", {"perflane": [0.016]}, "Ratio: 1.60, for at most 1.50"),
]


def misses(name, rows, is_trial=False):
    return [miss for table in COMPARISONS[name].tables for miss in table.misses(rows, is_trial)]


class Tables(unittest.TestCase):
    def test_figures(self):
        for name, comparison in COMPARISONS.items():
            with self.subTest(name):
                texts = [table.markdown(made_up.rows(name)) for table in comparison.tables]
                found = [text.splitlines()[2] for text in texts]
                self.assertEqual(found, [f"| {row} |" for row in FIRST_ROWS[name]])
                self.assertEqual(misses(name, made_up.rows(name)), [])

    def test_headlines(self):
        found = {
            name: each.headline.words(made_up.rows(name))
            for name, each in COMPARISONS.items()
            if each.headline
        }
        self.assertEqual(found, HEADLINES)

    def test_a_headline_spans_its_rows_and_names_only_peers_that_ran(self):
        rows = made_up.rows("dataframes")
        for samples in rows.values():
            del samples["peer: CuPy, unique"]
        rows["join-100m"]["peer: PyTorch, hashed"] = [0.036]
        self.assertEqual(
            COMPARISONS["dataframes"].headline.words(rows),
            "1.8 to 3.5 times as fast as the best PyTorch version tried",
        )

    def test_misses(self):
        for name, row, changes, words in MISSES:
            with self.subTest(words):
                rows = made_up.rows(name)
                rows[row] |= changes
                self.assertEqual(misses(name, rows), [f"`{row}`, {words}"])

    def test_a_trial_judges_errors_but_not_speed(self):
        rows = made_up.rows("fine-tuning")
        rows["lora"] |= {"throughput": steady(1), "losses": [11.041, 10.0]}
        self.assertEqual(
            misses("fine-tuning", rows, is_trial=True),
            ["`lora`, Gap over its tolerance: 2.00, for at most 1.00"],
        )

    def test_targets_and_columns_name_only_rows_that_exist(self):
        for name, comparison in COMPARISONS.items():
            for table in comparison.tables:
                for column in table.columns:
                    bounds = [x for x in (column.least, column.most) if isinstance(x, dict)]
                    named = set(column.rows or ()).union(*bounds)
                    self.assertLessEqual(named, set(table.rows), f"{name}: {column.title}")


if __name__ == "__main__":
    unittest.main()
