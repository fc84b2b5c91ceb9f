"""One benchmark's view."""

import json
import shutil
from pathlib import Path

import pytest
from conftest import perflane
from made_up_store import REPOSITORY, commit_of

CONFIGS = Path(__file__).parents[2] / "configs"


def test_the_trend_tells_its_points_apart(team):
    (trend,) = team.go(benchmark="wan-t2v").charts("Trend")
    counts = {label: len(points) for label, points in trend.items()}
    assert counts.pop("Baseline") == counts.pop("Limit") > 100
    assert counts == {
        "Eligible": 56,
        "Seeded or accepted": 2,
        "Not eligible": 1,
        "Calibration needed": 2,
        "Machine unfit": 1,
        "No value": 1,
    }
    assert team.texts(".legend li") == list(trend)
    assert trend["Limit"][-1]["y"] == pytest.approx(1.05 * trend["Baseline"][-1]["y"], rel=1e-4)


def test_history_names_the_commit_of_a_shift_and_why_a_cohort_changed(team):
    _, cohort, shift, seed = team.go(benchmark="wan-t2v").texts(".events li")
    assert "software: libraries/cudnn 9.14.0 to 9.19.0" in cohort
    assert "latency shifted: 6.7% better" in shift
    assert f"{commit_of(27)[:8]}..{commit_of(28)[:8]}" in shift
    assert "first calibration" in seed


def test_a_run_shows_its_samples_stages_and_telemetry(team):
    team.go(benchmark="wan-t2v", metric="text_encoder_time_s")
    (samples,) = team.charts("Samples")
    in_milliseconds = [point["y"] for point in samples["text_encoder_time_s"]]
    assert in_milliseconds == pytest.approx([90] * 20, rel=0.03)
    assert [row.split()[3] for row in team.rows("Stage split")] == ["5.0%", "65.0%", "30.0%"]
    clock, power, heat = team.charts("Telemetry")
    assert len(clock["SM clock"]) == len(power["Power"]) == len(heat["Temperature"]) == 80
    assert "Memory in use (Not Supported)" in team.panel("Telemetry")
    assert "power cap" in team.panel("Telemetry")


def test_a_rate_shows_its_share_of_peak(team):
    assert "Share of peak 90%" in team.go(benchmark="gemm-fp8").text(".figures")


def test_a_click_on_a_point_chooses_its_run(team):
    canvas = team.go(benchmark="wan-t2v").settled().locator("#trend canvas")
    point = canvas.evaluate("""canvas => {
      const chart = Chart.getChart(canvas);
      const index = chart.data.datasets.findIndex((set) => set.label === "No value");
      return chart.getDatasetMeta(index).data[0].getCenterPoint();
    }""")
    canvas.click(position=point)
    team.page.wait_for_url("**/*run=*")
    team.page.reload()
    assert "Infra error" in team.text("h1")
    assert "the reason of day 19.5" in team.panel("This run")


def test_a_paired_run_is_held_against_its_base(changes):
    changes.go(benchmark="wan-t2v")
    assert "Baseline" in changes.text(".figures") and changes.texts(".difference") == []
    changes.page.click('[aria-label="Runs"] tbody a')
    assert (
        "Value 2.2 s lower is better Base 2 s Limit 2.02 s Against base 10.0% worse"
        in changes.text(".figures")
    )
    assert f"9 pairs with {commit_of(6)[:8]}" in changes.panel("This run")
    assert "10.0% worse paired" in changes.rows("Runs")[0]
    assert "+160 ms 80%" in changes.panel("Cause")
    (trend,) = changes.charts("Trend")
    assert [point["y"] for point in trend["Failed"]] == [2.2]
    # The pair's limit of 2.02 s is none of history's.
    assert min(point["y"] for point in trend["Limit"] if point["y"]) > 2.05


def test_a_hash_has_its_subject_and_leads_to_its_repository(changes):
    changes.go(benchmark="wan-t2v", source="pr")
    assert f"{commit_of(6.5)}↗ Fuse the norms into attention" in changes.panel("This run")
    assert changes.links('[aria-label="This run"] .outward') == [
        f"{REPOSITORY}/pull/52",
        f"{REPOSITORY}/commit/{commit_of(6.5)}",
        f"{REPOSITORY}/commit/{commit_of(6)}",
    ]


def test_the_loss_curve_lies_over_that_of_main(show, store):
    for day, curve in enumerate(["4.0 3.0 2.0", "4.0 nan 3.5"]):
        notes = {"loss_curve": curve, "loss_curve_steps_per_point": "10"}
        store.run("finetune", "h100", day, {"latency": 1}, notes=notes, baseline_seed=day == 0)
    store.run("gemm", "h100", 0, {"tflops": 1})
    page = show(store)
    (chart,) = page.go(benchmark="finetune").charts("Training loss")
    assert [(point["x"], point["y"]) for point in chart["Loss"] if point["y"]] == [
        (1, 4),
        (21, 3.5),
    ]
    assert [point["y"] for point in chart["Reference"]] == [4, 3, 2]
    assert "dashed: the run of 2026-03-01" in page.panel("Training loss")
    assert page.go(benchmark="gemm").charts("Training loss") == []


def test_a_real_fine_tuning_run_has_a_loss_curve(show, store, tmp_path):
    (tmp_path / "configs").mkdir()
    shutil.copy(CONFIGS / "finetune/finetune-tiny-reference.json", tmp_path / "configs")
    ran = perflane(store, "run", "--configs", tmp_path / "configs")
    (file,) = store.folder.glob("finetune-tiny-reference/*/*.json")
    losses = [float(loss) for loss in json.loads(file.read_text())["notes"]["loss_curve"].split()]
    (chart,) = show(store).go(benchmark="finetune-tiny-reference").charts("Training loss")
    assert len(losses) > 1, ran.stdout
    assert [point["y"] for point in chart["Loss"]] == pytest.approx(losses)


@pytest.mark.parametrize(("family", "frames"), [("sdxl", 1), ("wan", 4), ("cosmos", 4)])
def test_a_model_keeps_a_picture_on_request(show, store, tmp_path, family, frames):
    (config,) = (CONFIGS / family).glob("*-tiny-reference.json")
    asked = json.loads(config.read_text())
    (tmp_path / "configs").mkdir()
    shutil.copy(config, tmp_path / "configs")
    perflane(store, "run", "--configs", tmp_path / "configs")
    assert show(store).go(benchmark=asked["benchmark_id"]).texts("img.picture") == []

    perflane(store, "run", "--configs", tmp_path / "configs", PERFLANE_PICTURES="1")
    page = show(store).go(benchmark=asked["benchmark_id"])
    size = page.page.locator("img.picture").evaluate(
        "async (image) => (await image.decode(), [image.naturalWidth, image.naturalHeight])"
    )
    sizes = asked["generation_kwargs"]
    assert size == [frames * sizes["width"], sizes["height"]]
    assert "base64" not in page.page.text_content("main")


def test_the_overview_names_the_best_batch_of_a_sweep(show, store, tmp_path):
    asked = json.loads((CONFIGS / "sdxl" / "sdxl-tiny-reference.json").read_text())
    del asked["params"]["batch"]
    (tmp_path / "configs").mkdir()
    (tmp_path / "configs" / "a.json").write_text(json.dumps(asked | {"axes": {"batch": [1, 2]}}))
    perflane(store, "run", "--configs", tmp_path / "configs")
    (sentence,) = show(store).texts('[aria-label="Best batches"] p')
    assert sentence.startswith("Best batch of sdxl-tiny-reference: ")


def test_a_picture_from_elsewhere_stays_text(show, store):
    store.run("sdxl", "h100", 0, {"latency": 1}, notes={"picture": "https://example.org/a.jpg"})
    page = show(store).go(benchmark="sdxl")
    assert page.texts("img") == []
    assert "https://example.org/a.jpg" in page.page.text_content("main")


def test_fastvideo_records_get_the_baseline_of_its_rule(team):
    team.go(benchmark="wan-t2v-2gpu")
    assert "Value 30.3 s lower is better Baseline 30 s" in team.text(".figures")
    assert len(team.rows("Stage split")) == 3


def test_a_google_benchmark_file_shows(show, store, tmp_path):
    case = dict.fromkeys(("name", "run_name"), "BM_sort<int>/8")
    case |= {"run_type": "iteration", "real_time": 250, "time_unit": "ns"}
    results = {"context": {"date": "2026-03-01T10:00:00+00:00"}, "benchmarks": [case]}
    (tmp_path / "sort.json").write_text(json.dumps(results))
    perflane(store, "import", tmp_path / "sort.json", "--save")
    (row,) = show(store).rows("All benchmarks")
    assert "Calibration needed BM_sort<int>/8 google-benchmark" in row and "250 ns" in row
