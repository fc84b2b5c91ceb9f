"""Puts the results into docs/results.md and the README's table of headline figures.

A comparison owns the text between its two marks in docs/results.md, and its headline's row in the
README. Both stay as they are for as long as it has no result.
"""

import re
import textwrap
from pathlib import Path

from comparisons import COMPARISONS
from results_file import Result


def plain(text: str) -> str:
    """A machine's or a peer's own words, as text on one line of Markdown."""
    return re.sub(r"([][\\`*<>|])", r"\\\1", " ".join(text.split()))


def section(name: str, result: Result) -> str:
    """The comparison's tables, where they come from, and the targets that they miss."""
    comparison, origin, measured = COMPARISONS[name], result.provenance, result.measurement
    hardware = f"{origin.cpus} cores of {origin.cpu}"
    software = measured.facts
    if comparison.needs_gpu:
        hardware, software = f"{origin.gpus[0]} with {hardware}", origin.cuda_stack | software
    details = "".join(f", {tool} {version}" for tool, version in software.items())
    source = (
        f"`{' '.join([comparison.script, *measured.options])}` on {origin.timestamp[:10]}, at "
        f"commit {origin.commit[:7]}{' with uncommitted changes' if origin.commit_dirty else ''}: "
        f"{plain(hardware + details)}."
    )
    parts = [table.markdown(measured.rows) for table in comparison.tables]
    parts.append(textwrap.fill(source, 120, break_long_words=False, break_on_hyphens=False))
    if measured.missed:
        parts.append("\n".join(f"- **Missed:** {miss}." for miss in measured.missed))
    return "\n\n".join(parts)


def replace_once(text: str, pattern: str, new: str | None, what: str) -> str:
    """With no new text, this only checks that the place is there."""
    places = list(re.finditer(pattern, text, re.MULTILINE))
    if len(places) != 1:
        raise SystemExit(f"{what} must stand once, but stands {len(places)} times")
    return text if new is None else text[: places[0].start()] + new + text[places[0].end() :]


def render(root: Path, results: dict[str, Result]) -> dict[Path, str]:
    """The text that each page must have."""
    page, readme = root / "docs" / "results.md", root / "README.md"
    texts = {file: file.read_text() for file in (page, readme)}
    for name, comparison in COMPARISONS.items():
        result = results.get(name)
        start, end = f"<!--figures:{name}-->", f"<!--/figures:{name}-->"
        block = f"{start}\n\n{section(name, result)}\n\n{end}" if result else None
        texts[page] = replace_once(
            texts[page], f"{start}(?s:.*?){end}", block, f"in {page}, {start} ... {end}"
        )
        if headline := comparison.headline:
            row = None
            if result:
                words = headline.words(result.measurement.rows)
                missed = "; a target was missed" if result.measurement.missed else ""
                gpu = plain(result.provenance.gpus[0])
                row = f"| {headline.workload} | {words} ({gpu}{missed}) |"
            pattern = rf"^\| {re.escape(headline.workload)}.*$"
            what = f"in {readme}, the row of {headline.workload}"
            texts[readme] = replace_once(texts[readme], pattern, row, what)
    return texts
