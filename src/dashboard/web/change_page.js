// One commit or pull request: its failures by cause, its gains, and the rest.

import { linkToSeries, linkToView } from "./address.js";
import { seriesName } from "./benchmark_table.js";
import { changeName, findChange, resultOf, resultsOf } from "./changes.js";
import { el } from "./dom.js";
import { explanationParts, slowCommitLines } from "./explanation.js";
import { failureGroups } from "./failure_groups.js";
import { nothingMatches } from "./filters.js";
import { counted, formatCommit, formatLoss, formatQuantity, formatTime } from "./format.js";
import { commitKey, hashLink, originLink } from "./links.js";
import { lossWords, pairWords, reasonOf, valueLine, waiverWords } from "./run_facts.js";
import { failingSince } from "./selection.js";
import { stateBadge, stateSign, stateWords, statusBadge, tally } from "./status.js";
import { dataTable, emptyState, factLine, folded, panel, quiet, remark } from "./widgets.js";

/** @import { Address } from "./address.js" */
/** @import { Change, Result } from "./changes.js" */
/** @import { FailureGroup } from "./failure_groups.js" */
/** @import { Model } from "./model.js" */

const resultsUnfolded = 5;

/** @param {Result[]} results At least one. */
export function verdictBadge(results) {
  const [{ state, count }] = tally(results);
  return stateBadge(state, `${count} of ${results.length} ${stateWords[state]}`);
}

/**
 * The commit that it was paired with, else the one of main that was measured before it.
 * @param {Result[]} results
 */
function commitBefore(results) {
  return results.find(({ run }) => run.base)?.run.base ??
    results.map(({ series, run }) =>
      series.main.findLast((other) =>
        other.at < run.at && other.commit && commitKey(other) !== commitKey(run)
      )
    ).find(Boolean);
}

/**
 * @param {Change} change
 * @param {Result[]} results
 */
function changeHeading(change, results) {
  const { key, pr, tip, newest } = change;
  const base = commitBefore(results);
  const href = linkToView({ view: "compare", base: base ? commitKey(base) : "", head: key });
  const name = pr ? changeName(change) : `Commit ${changeName(change)}`;
  return el(
    "header",
    { class: "title" },
    el("a", { href: linkToView({ view: "changes" }) }, "← All changes"),
    el("h1", {}, tip.subject || name, results.length > 0 && verdictBadge(results)),
    factLine(
      newest && originLink(newest),
      tip.commit && hashLink(tip),
      newest?.branch,
      newest && `${formatTime(newest.time)} UTC`,
      el(
        "a",
        { id: "compare", href },
        base ? `Compare with ${formatCommit(base.commit)}` : "Compare",
      ),
    ),
  );
}

/**
 * Where and how a result was measured. It names its commit if the change has a later one, and
 * the first commit of main to fail if that is an earlier one.
 * @param {Result} result
 * @param {Change} change
 */
function resultContext({ series, run, state }, { tip }) {
  const line = state === "failing" ? series.main.slice(0, series.main.indexOf(run) + 1) : [];
  const first = failingSince({ line, current: run });
  const isEarlier = run.commit !== tip.commit;
  return factLine(
    series.lane,
    pairWords(run) || "not paired",
    isEarlier && el("span", {}, "measured at ", hashLink(run)),
    first.commit !== run.commit && el("span", {}, "failing since ", hashLink(first)),
    waiverWords(run),
  );
}

/**
 * @param {Result} result
 * @param {Change} change
 * @param {boolean} showsChart Else the chart is folded.
 */
function resultItem(result, change, showsChart) {
  const { series, run, state, metric, loss } = result;
  const figures = state === "passing" && metric
    ? [el("strong", {}, `${metric.name} ${formatLoss(loss)}`), valueLine(run, metric)]
    : lossWords(run, metric);
  const explained = explanationParts(run);
  const hasChart = explained.length > 1;
  const reason = state !== "passing" && !hasChart && reasonOf(series, run);
  const link = el("a", { href: linkToSeries(series, run, metric?.name) }, series.id);
  return el(
    "article",
    { class: "result" },
    el(
      "header",
      {},
      el("div", {}, link, resultContext(result, change)),
      figures && el("div", {}, figures),
    ),
    reason && el("p", { class: `reason ${state}` }, reason),
    slowCommitLines(run),
    hasChart ? folded("Where the time went", explained, showsChart) : explained,
  );
}

/**
 * @param {Result[]} results
 * @param {Change} change
 */
function resultItems(results, change) {
  const items = results.map((result, place) => resultItem(result, change, place === 0));
  const more = items.splice(resultsUnfolded);
  return [...items, more.length > 0 && folded(`${more.length} more`, more)];
}

/**
 * @param {FailureGroup} group
 * @param {Change} change
 */
function groupPanel({ title, results, loss }, change) {
  const size = loss ? `, ${results.length > 1 ? "up to " : ""}${formatLoss(loss)}` : "";
  return el(
    "section",
    { class: "panel cause" },
    el(
      "header",
      {},
      el("h2", {}, stateSign(results[0].state), " ", title),
      quiet(counted(results.length, "benchmark"), size),
    ),
    resultItems(results, change),
  );
}

/**
 * @param {Result[]} rest
 * @param {Change} change
 */
function restPanel(rest, change) {
  const value = (/** @type {Result} */ { run, metric }) =>
    metric && [formatQuantity(metric.values[run.at], metric.unit), factLine(metric.name)];
  const table = dataTable(
    [
      { title: "Verdict", cell: ({ run }) => statusBadge(run.status) },
      { title: "Benchmark", cell: ({ series, run }) => seriesName(series, run), kind: "name" },
      { title: "Measured", cell: (result) => resultContext(result, change) },
      { title: "Value", cell: value, kind: "number" },
      { title: "Change", cell: ({ loss }) => formatLoss(loss), kind: "number" },
    ],
    rest,
    { attributesOf: () => ({ class: "stacks" }) },
  );
  const counts = tally(rest).map(({ state, count }) => `${count} ${stateWords[state]}`);
  return el(
    "section",
    { class: "panel", "aria-label": "The rest" },
    folded(`The rest: ${counts.join(", ")}`, [table]),
  );
}

/**
 * @param {Model} model
 * @param {Address} address
 */
export function changePage(model, address) {
  const change = findChange(model, address.change);
  if (!change) {
    const back = el("a", { href: linkToView({ view: "changes" }) }, "See all changes");
    return [emptyState("This page has no such change", `${address.change}. `, back)];
  }
  const { all, failures, gains, rest } = resultsOf(change, address);
  if (all.length === 0 && change.newest) return [nothingMatches()];
  const blamed = [...change.blamed].map(([series, run]) => resultOf(series, run))
    .filter(({ run }) => !failures.some((own) => own.run === run));
  const groups = failureGroups(failures).map((group) => groupPanel(group, change));
  return [
    changeHeading(change, all),
    blamed.length > 0 &&
    panel("Traced to this commit", "regressions of later runs", resultItems(blamed, change)),
    all.length === 0 ? remark("This page has no run of the commit itself.") : el(
      "div",
      { class: "beside" },
      el(
        "div",
        { class: "stack" },
        groups.length > 0 ? groups : panel("Failures", null, remark("Nothing failed.")),
      ),
      panel(
        "Gains",
        null,
        gains.length > 0
          ? resultItems(gains, change)
          : remark("Nothing is better by more than its limit."),
      ),
    ),
    rest.length > 0 && restPanel(rest, change),
  ];
}
