// One benchmark on one kind of device: its trend, its history, and the chosen run.

import { linkToSeries, linkToView, linkWith, runKey, runWithKey } from "./address.js";
import { el } from "./dom.js";
import { eventsPanel } from "./events.js";
import { explanationPanel } from "./explanation.js";
import { nothingMatches } from "./filters.js";
import {
  counted,
  formatLoss,
  formatOrigin,
  formatPercent,
  formatQuantity,
  formatTime,
} from "./format.js";
import { commitLink, hashLink, originLink } from "./links.js";
import { leadingMetric, lossIn, weightsIn } from "./model.js";
import {
  lossCurvePanel,
  picturePanel,
  samplesPanel,
  stagesPanel,
  telemetryPanel,
} from "./run_charts.js";
import { metricsPanel, verdictPanel } from "./run_facts.js";
import { latestOf } from "./selection.js";
import { soakKey } from "./soak.js";
import { statusBadge, statusLabel } from "./status.js";
import { trendChart } from "./trend.js";
import { dataTable, emptyState, factLine, figureRow, panel } from "./widgets.js";

/** @import { Address } from "./address.js" */
/** @import { Model, Run, Series } from "./model.js" */
/** @import { Metric } from "./types.js" */

/**
 * @param {Model} model
 * @param {Series} series
 * @param {Run} run
 */
function benchmarkHeading(model, series, run) {
  const siblings = model.series.filter((other) => other.id === series.id && other !== series);
  const soak = model.soaks.find(({ id, lane }) => id === series.id && lane === series.lane);
  const siblingLink = (/** @type {Series} */ other) =>
    el(
      "a",
      { href: linkToSeries(other) },
      other.lane === series.lane ? `${other.engine} on ${other.device}` : `On ${other.lane}`,
    );
  const soakLink = soak && el(
    "a",
    { href: linkToView({ view: "soak", soak: soakKey(soak) }) },
    `Soak: ${statusLabel(soak.verdict).toLowerCase()}`,
  );
  const weights = weightsIn(series, run);
  return el(
    "header",
    { class: "title" },
    el("a", { href: linkToView({}) }, "← All benchmarks"),
    el("h1", {}, series.id, statusBadge(run.status)),
    factLine(
      `Lane ${series.lane}`,
      series.device !== series.lane && series.device,
      `Engine ${series.engine || "not named"}`,
      weights !== "" && `Weights ${weights ?? "in its record"}`,
      ...siblings.map(siblingLink),
      soakLink,
    ),
  );
}

/**
 * @param {Series} series
 * @param {Metric} chosen
 */
function metricTabs(series, chosen) {
  const tab = (/** @type {Metric} */ { name }) =>
    el("a", {
      id: `metric-${name}`,
      href: linkWith({ metric: name }),
      "aria-current": name === chosen.name,
    }, name);
  return el("nav", { class: "choices", "aria-label": "Metric" }, series.metrics.map(tab));
}

/**
 * @param {Metric} metric
 * @param {Run} run
 */
function keyFigures(metric, run) {
  const share = metric.shares[run.at];
  const quantity = (/** @type {"values" | "baselines" | "limits"} */ column) =>
    formatQuantity(metric[column][run.at], metric.unit);
  return figureRow([
    ["Value", quantity("values"), `${metric.better} is better${metric.gated ? "" : "; not gated"}`],
    [run.paired ? "Base" : "Baseline", quantity("baselines")],
    ["Limit", quantity("limits")],
    [run.paired ? "Against base" : "Against baseline", formatLoss(lossIn(metric, run))],
    typeof share === "number" && ["Share of peak", formatPercent(share, 0)],
    [
      "Commit",
      hashLink(run),
      `${formatOrigin(run)}, ${formatTime(run.time)}`,
    ],
  ]);
}

/**
 * @param {Series} series
 * @param {Run[]} runs
 * @param {Metric | undefined} metric
 * @param {Run} chosen
 */
function runsPanel(series, runs, metric, chosen) {
  const link = (/** @type {Run} */ run) => {
    const href = linkWith({ run: runKey(series, run), metric: metric?.name ?? "" });
    return el("a", { id: `run-${run.at}`, href }, formatTime(run.time));
  };
  const role = (/** @type {Run} */ run) =>
    run.anchor ? "Seeded or accepted" : run.eligible ? "Eligible" : "Not eligible";
  return panel(
    "Runs",
    counted(runs.length, "run"),
    dataTable(
      [
        { title: "Time (UTC)", cell: link, kind: "whole" },
        { title: "Verdict", cell: (run) => statusBadge(run.status) },
        {
          title: metric?.name ?? "Value",
          cell: (run) => formatQuantity(metric?.values[run.at], metric?.unit ?? ""),
          kind: "number",
        },
        {
          title: "Against baseline",
          cell: (
            run,
          ) => [formatLoss(metric && lossIn(metric, run)), run.paired && factLine("paired")],
          kind: "number extra",
        },
        { title: "Commit", cell: commitLink, kind: "origin" },
        { title: "Source", cell: originLink, kind: "extra" },
        { title: "For the baseline", cell: role, kind: "extra" },
      ],
      runs.toReversed(),
      { pageSize: 15, attributesOf: (run) => ({ "aria-current": run === chosen }) },
    ),
  );
}

/**
 * @param {Model} model
 * @param {Address} address
 */
export function benchmarkView(model, address) {
  const named = model.series.filter(({ id }) => id === address.benchmark);
  const series = named.find(({ place, lane }) =>
    address.on ? place === address.on : [lane, ""].includes(address.lane)
  );
  if (!series) {
    const back = el("a", { href: linkToView({}) }, "See all benchmarks");
    return [emptyState("This page has no such benchmark", `${address.benchmark}. `, back)];
  }
  const latest = latestOf(series, address);
  if (!latest) return [nothingMatches()];
  const { runs } = latest;
  const linked = runWithKey(series, address.run);
  const run = linked && runs.includes(linked) ? linked : latest.current;
  const metric = series.metrics.find(({ name }) => name === address.metric) ??
    leadingMetric(series, run);
  const trend = metric && el(
    "section",
    { class: "panel", "aria-label": "Trend" },
    metricTabs(series, metric),
    keyFigures(metric, run),
    trendChart(series, runs, metric, run),
  );
  return [
    benchmarkHeading(model, series, run),
    trend,
    explanationPanel(run),
    el("div", { class: "pair" }, verdictPanel(series, run), eventsPanel(series, runs, metric)),
    el("div", { class: "pair" }, samplesPanel(series, run, metric), stagesPanel(series, run)),
    lossCurvePanel(series, run),
    picturePanel(series, run),
    telemetryPanel(series, run),
    metricsPanel(series, run),
    runsPanel(series, runs, metric, run),
  ];
}
