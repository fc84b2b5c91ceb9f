"""Writes dashboards with the real command, and opens them as files with no network."""

import os
import subprocess
import tempfile
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from made_up_store import Store, changes_store, team_store
from playwright.sync_api import sync_playwright


def perflane(store, *arguments, **variables):
    steering = ("PERF", "GITHUB_", "BUILDKITE")
    settings = {name: value for name, value in os.environ.items() if not name.startswith(steering)}
    settings["PERFLANE_LOCK"] = str(store.folder / ".lock")
    settings["CUDA_VISIBLE_DEVICES"] = ""  # The toy models run only in the cpu lane.
    command = [os.environ["PERFLANE_COMMAND"], *arguments, "--store", store.folder]
    return subprocess.run(
        command,
        env=settings | variables,
        cwd=tempfile.gettempdir(),  # In our checkout, a commit would make each worker a stale one.
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    )


def dashboard_of(store):
    perflane(store, "report", "--html", store.folder / "page.html")
    return store.folder / "page.html"


class Dashboard:
    """Each reading first waits until the page shows what its address names."""

    def __init__(self, page):
        self.page = page

    def settled(self):
        self.page.wait_for_function("() => document.body.dataset.shown === location.hash")
        return self.page

    def go(self, **address):
        self.page.evaluate("hash => { location.hash = hash; }", urlencode(address))
        return self

    def address(self):
        return dict(parse_qsl(urlsplit(self.settled().evaluate("location.href")).fragment))

    def texts(self, selector):
        return [
            " ".join(text.split()) for text in self.settled().locator(selector).all_inner_texts()
        ]

    def text(self, selector):
        (only,) = self.texts(selector)
        return only

    def panel(self, title):
        return self.text(f'section[aria-label="{title}"]')

    def rows(self, title):
        return self.texts(f'section[aria-label="{title}"] tbody tr')

    def links(self, selector):
        return self.settled().eval_on_selector_all(selector, "all => all.map(link => link.href)")

    def charts(self, title):
        """For each chart of a panel, the points that Chart.js has laid out, by dataset."""
        return self.settled().eval_on_selector_all(
            f'section[aria-label="{title}"] canvas',
            """canvases => canvases.map(Chart.getChart).map(chart => Object.fromEntries(
                 chart.data.datasets.map((set, i) => [set.label, set.data.filter((_, j) =>
                   chart.isPointInArea(chart.getDatasetMeta(i).data[j].getCenterPoint()))])))""",
        )


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.environ["PERFLANE_CHROMIUM"])


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


@pytest.fixture
def show(browser):
    """Opens a store or a page. An error in the page, a dialog or a request fails the test."""
    contexts, problems = [], []

    def open_page(source, **options):
        url = (dashboard_of(source) if isinstance(source, Store) else source).as_uri()
        # Far from UTC, so that a date read in local time shows.
        contexts.append(
            browser.new_context(offline=True, timezone_id="Pacific/Honolulu", **options)
        )
        page = contexts[-1].new_page()
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url.startswith(url) or problems.append(sent.url))
        page.goto(url)
        assert problems == []
        return Dashboard(page)

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture(scope="session")
def team_page(tmp_path_factory):
    return dashboard_of(team_store(tmp_path_factory.mktemp("team")))


@pytest.fixture(scope="session")
def changes_page(tmp_path_factory):
    return dashboard_of(changes_store(tmp_path_factory.mktemp("changes")))


@pytest.fixture
def changes(show, changes_page):
    return show(changes_page)


@pytest.fixture
def team(show, team_page):
    return show(team_page)
