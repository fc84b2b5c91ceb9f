"""Whatever a record holds, its texts stay text and the page still works."""

import json

import pytest
from made_up_store import commit_of, explanation

MARKUP = "</script><!--<script><img src=x onerror=alert(1)>&amp;\"'\\ #?=%@data@ é😀"


def visit_everything(page):
    """The overview, each benchmark with each of its metrics, and the other views."""
    links = "links => links.map(link => link.hash)"
    seen = [page.text("main")]
    for benchmark in page.page.eval_on_selector_all('[aria-label="All benchmarks"] a', links):
        page.page.evaluate("hash => { location.hash = hash; }", benchmark)
        seen.append(page.text("main"))
        for metric in page.page.eval_on_selector_all(".choices a", links):
            page.page.evaluate("hash => { location.hash = hash; }", metric)
            seen.append(page.text("main"))
    return [*seen, *(page.go(view=view).text("main") for view in ("platforms", "soak"))]


@pytest.mark.parametrize("text", [MARKUP, "__proto__", "constructor"])
def test_texts_stay_text(show, store, text):
    keys = (
        "model_id family engine weights gpu_type run_source commit_sha branch pr_number build_url "
        "comparison_status_reason"
    )
    fields = dict.fromkeys(keys.split(), text) | {"warnings": [text], "notes": {text: text}}
    fields["attempts"] = [{"log": text}]
    store.run("a", "h100", 0, {text: 1.0}, **fields, cudnn=text)
    store.run("a", "h100", 1, {text: 1.0}, **fields, comparison_status=text)
    store.run("a", "gb10", 1, {text: 2.0}, **fields)
    store.soak("a", "gb10", 2, "UNSTABLE", [text])
    page = show(store)
    for shown in visit_everything(page):
        assert text in shown
    assert "no such benchmark" not in page.go(benchmark=text, family=text, source=text).text("h1")
    assert page.page.title() == f"{text} · perflane"
    assert page.texts("img") == []


@pytest.mark.parametrize(
    ("url", "links"),
    [
        ("https://ci.example/7", 1),
        ("javascript:alert(1)", 0),
        (" JavaScript:alert(1)//https://", 0),
    ],
)
def test_only_a_web_address_becomes_a_link(show, store, url, links):
    store.run("gemm", "h100", 0, {"tflops": 1}, build_url=url)
    page = show(store).go(benchmark="gemm")
    assert url.strip() in page.panel("This run")
    assert len(page.texts('[aria-label="This run"] a:not([href^="#"])')) == links


@pytest.mark.parametrize("url", ["javascript:alert(1)//", "data:text/html,", "//git.example/a", ""])
def test_a_repository_that_is_no_web_address_is_not_linked(show, store, url):
    store.paired("wan", 0, 2.0, 2.2, 1, repository_url=url)
    page = show(store)
    for view in ({"benchmark": "wan"}, {"view": "changes"}, {"view": "changes", "change": "pr-52"}):
        assert page.go(**view).links("main .hash a") != []
        assert page.links('main a:not([href^="#"])') == []


@pytest.mark.parametrize("text", [MARKUP, "__proto__"])
def test_texts_of_a_change_stay_text(show, store, text):
    fields = dict.fromkeys(("commit_sha", "commit_subject", "branch", "repository_url"), text)
    fields["explanation"] = explanation(("slower", text, 1, 1.2)) | {"timelines": [text]}
    fields["slow_commits"] = [{"commit": text, "subject": text, "loss": 0.1}]
    store.paired("wan", 0, 2.0, 2.2, 1, pr=text, **fields)
    page = show(store).go(view="changes")
    page.settled().click("tbody .name > a")
    assert page.text("h1").startswith(text)
    assert page.text(".difference code") == text
    assert page.text(".slow-commit .subject") == text
    page.page.click("#compare")
    assert text in page.text("h1") and len(page.rows("Differences")) == 1
    assert page.texts("img") == []


def test_fields_of_any_type_are_shown_or_left_out(show, store):
    store.write({"model_id": "bare"})
    store.write({"model_id": "", "latency": 1.5, "timestamp": "yesterday"})
    store.nightly("wan", "h100", [0], "latency", 2.0)
    store.soak("gemm", "h100", 0, "STABLE")
    run, soak = (json.loads((store.folder / f"{n}.json").read_text()) for n in (3, 4))
    for number, odd in enumerate([None, "text", -1e300, [[1], "a"], {"value": "x", "a": [{}]}]):
        parts = ("comparisons", "attempts", "notes", "warnings", "recipe", "software_profile")
        parts += (
            "explanation",
            "slow_commits",
            "paired",
            "gains",
            "commit_subject",
            "repository_url",
        )
        sensors = dict.fromkeys(run["telemetry"], odd) | {"series": {"t_s": [0], "power_w": odd}}
        metrics = {"latency": dict.fromkeys(run["metrics"]["latency"], odd) | {"value": 1}}
        spoilt = dict.fromkeys(parts, odd) | {"telemetry": sensors, "metrics": metrics}
        spoilt["comparison_status"] = "REGRESSION"
        store.write(run | spoilt | {"model_id": f"odd-{number}"})
        store.write(soak | {"model_id": f"odd-{number}", "soak": dict.fromkeys(soak["soak"], odd)})
    page = show(store)
    assert len(page.rows("All benchmarks")) == 8
    shown = visit_everything(page)
    shown += [page.go(view="soak", q=f"odd-{number}").text("main") for number in range(5)]
    shown.append(page.go(view="changes", change=commit_of(0)).text("main"))
    shown.append(page.go(view="compare", base=commit_of(0), head=commit_of(0)).text("main"))
    for text in shown:
        assert not any(word in text for word in ("undefined", "NaN", "null", "[object")), text
