"""The list of changes, a change's page, and the comparison of two."""

import pytest
from made_up_store import ATTENTION, REPOSITORY, commit_of, explanation


def test_the_list_leads_to_a_change(changes):
    night, request, *earlier = changes.go(view="changes").rows("Recent changes")
    assert "1 of 1 failing Tidy the docs" in night and commit_of(7)[:8] in night
    assert "5 of 7 failing Fuse the norms into attention PR #52" in request
    assert "15.0% worse llm-decode3 more 20.0% better sort" in request
    assert len(earlier) == 7
    changes.page.fill("#filter-q", "fuse")
    assert len(changes.rows("Recent changes")) == 1
    changes.page.get_by_role("link", name="Fuse the norms").click()
    assert changes.address()["change"] == "pr-52"
    assert "5 of 7 failing" in changes.text("h1")


def test_failures_are_grouped_by_cause_with_gains_beside_them(changes):
    changes.go(view="changes", change="pr-52")
    assert changes.texts(".cause > header") == [
        "✕ Wrong output 1 benchmark",
        "✕ The GPU waits for the host 1 benchmark, 15.0% worse",
        f"✕ Slower: {ATTENTION} 2 benchmarks, up to 10.0% worse",
        "✕ Worse, with no cause named 1 benchmark, 3.0% worse",
    ]
    assert "It was not explained: install CUPTI." in changes.texts(".cause")[3]
    assert "sort" in changes.panel("Gains") and "20.0% better" in changes.panel("Gains")
    assert changes.panel("The rest") == "The rest: 1 passing"
    changes.page.click('[aria-label="The rest"] summary')
    (row,) = changes.rows("The rest")
    assert "join" in row and "0.2% worse" in row


def test_the_chart_divides_the_loss_among_its_causes(changes):
    chart = changes.go(view="changes", change="pr-52").settled().locator(".difference").nth(1)
    assert [" ".join(text.split()) for text in chart.locator("li").all_inner_texts()] == [
        f"{ATTENTION} changed800 ms → 960 ms +160 ms 80%",
        "Copies from host to device changed10 ms → 50 ms +40 ms 20%",
        "rms_norm changed100 ms → 90 ms -10 ms -5%",
        "Unexplained +10 ms 5%",
    ]
    kernel, copies, gain, _ = (bar.bounding_box() for bar in chart.locator(".bar span").all())
    assert kernel["width"] == pytest.approx(4 * copies["width"], abs=1)
    assert gain["x"] + gain["width"] == pytest.approx(kernel["x"], abs=1)
    assert "/runner/base.json /runner/head.json" in changes.texts(".cause")[2]


def test_every_old_regression_keeps_its_chart(show, store):
    for day in range(8):
        explained = explanation(("slower", f"kernel_{day}", 1, 1.19))
        store.paired("wan", day, 2.0, 2.2, 0, pr=str(day), explanation=explained)
    page = show(store).go(view="changes", change="pr-0")
    assert "kernel_0 changed1 s → 1.19 s +190 ms 95%" in page.text(".difference")


def test_a_bisected_commit_is_shown_with_its_regression(changes):
    named = f"{commit_of(6.8)[:8]}↗ Sort in two passes"
    (row,) = changes.rows("Needs attention")
    assert named in row and "found by bisection" in row
    assert f"19.0% worse at {named} It may also be at 1 commit" in changes.go(
        benchmark="sort"
    ).panel("Cause")
    assert named in changes.go(view="changes", change=commit_of(7)[:7]).text(".cause h2")
    assert changes.links(".cause h2 .outward") == [f"{REPOSITORY}/commit/{commit_of(6.8)}"]
    changes.page.click(".cause h2 code")
    assert changes.text("h1") == "Sort in two passes"
    assert "sort" in changes.panel("Traced to this commit")


def test_an_update_is_one_cause_unless_a_pair_blames_the_code(show, store):
    for name, blame in (("wan", "update"), ("llm", "open"), ("sort", "code")):
        store.seeded(name, "h100", range(3), "latency", 2.0)
        found = {"update": "new software (cudnn)", "blame": blame}
        store.run(
            name,
            "h100",
            3,
            {"latency": 2.2},
            explanation=explanation(("new", name, 0, 0.2)),
            **found,
        )
    page = show(store).go(view="changes", change=commit_of(3))
    assert sorted(page.texts(".cause h2")) == ["✕ New: sort", "✕ With new software (cudnn)"]


def test_a_commit_says_which_failure_it_inherited(team):
    assert f"failing since {commit_of(55)[:8]}" in team.go(
        view="changes", change=commit_of(57)
    ).text(".cause")
    assert "failing since" not in team.go(view="changes", change=commit_of(55)).text(".cause")


def test_a_pull_request_shows_its_last_run_of_each_benchmark(show, store):
    store.paired("wan", 1, 2.0, 2.2, 0)
    store.paired("sort", 1, 2.0, 2.2, 0, waiver={"label": "perf-accepted"})
    store.paired("wan", 2, 2.0, 2.0, 0)
    page = show(store).go(view="changes", change="pr-52")
    assert "1 of 2 failing" in page.text("h1")
    assert f"measured at {commit_of(1)[:8]}" in page.text(".cause")
    assert "Let through by the label perf-accepted" in page.text(".cause")
    assert "2 of 2 failing" in page.go(view="changes", change=commit_of(1)).text("h1")


def test_uncommitted_work_is_not_its_commits(show, store):
    store.seeded("gemm", "h100", range(3), "tflops", 700, run_source="local")
    dirty = {"commit_sha": commit_of(1), "commit_dirty": True, "comparison_status": "REGRESSION"}
    store.run("gemm", "h100", 3, {"tflops": 600}, run_source="local", **dirty)
    page = show(store)
    assert "uncommitted changes" in page.go(view="changes").rows("Recent changes")[0]
    assert "1 of 1 passing" in page.go(view="changes", change=commit_of(1)).text("h1")
    assert "1 of 1 failing" in page.go(view="changes", change=f"{commit_of(1)}-dirty").text("h1")


def test_a_comparison_with_the_base_of_a_pair_gives_the_pair(changes):
    changes.go(view="changes", change="pr-52").settled().click("#compare")
    assert changes.address() == {"view": "compare", "base": commit_of(6), "head": "pr-52"}
    changes.page.reload()
    worst, *_, best = changes.rows("Differences")
    assert "llm-decode" in worst and "2 s → 2.3 s latency 15.0% worse" in worst
    assert "9 pairs 14.8% worse to 15.2% worse" in worst and "20.0% better" in best
    assert "History only" not in changes.panel("Differences")
    (row,) = changes.rows("Not compared")
    assert "caption" in row and "Wrong output in head" in row
    changes.page.click("#swap")
    assert "1.6 s → 2 s latency 25.0% worse 9 pairs" in changes.rows("Differences")[0]
    changes.page.select_option("#head", commit_of(5))
    assert changes.address() == {"view": "compare", "base": "pr-52", "head": commit_of(5)}
    assert ["History only" in row for row in changes.rows("Differences")] == [True] * 6


def test_only_like_is_compared_with_like(show, store):
    heads = {
        "same": {},
        "updated": {"cudnn": "9.19.0"},
        "moved": {"gpu_uuid": "GPU-2"},
        "resized": {"recipe_fingerprint": "other"},
        "upgraded": {"hardware_profile_id": "hw-other"},
    }
    for name, fields in heads.items():
        store.run(name, "h100", 0, {"tflops": 100})
        store.run(name, "h100", 1, {"tflops": 90}, **fields)
    store.run("same", "gb10", 1, {"tflops": 9})
    page = show(store).go(view="compare", base=commit_of(0)[:8], head=commit_of(1)[:8])
    figures = "perflane-cuda h100 100 TFLOPS → 90 TFLOPS tflops 10.0% worse History only"
    assert sorted(page.rows("Differences")) == [
        f"moved {figures} another machine",
        f"same {figures}",
        f"updated {figures} other software",
    ]
    assert sorted(page.rows("Not compared")) == [
        "resized perflane-cuda h100 The work differs",
        "same perflane-cuda gb10 Only head ran it",
        "upgraded perflane-cuda h100 The hardware differs",
    ]


def test_a_link_to_no_change_says_so(changes, show, store):
    assert "no such change" in changes.go(view="changes", change="pr-9").text("h1")
    assert "no change beef" in changes.go(view="compare", base="beef").text("[role=alert]")
    store.run("gemm", "h100", 0, {"tflops": 1}, commit_sha="")
    assert "No changes yet" in show(store).go(view="changes").text("h1")
