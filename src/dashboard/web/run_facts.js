// The chosen run in words and numbers.

import { el } from "./dom.js";
import {
  absent,
  counted,
  formatLoss,
  formatPercent,
  formatQuantity,
  formatTime,
} from "./format.js";
import { commitLink, hashLink, originLink, webLink } from "./links.js";
import { lossIn } from "./model.js";
import { stateBadge, stateOf, stateSign } from "./status.js";
import { dataTable, factLine, factList, panel, quiet, remark } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { Run, Series } from "./model.js" */
/** @import { Column, Metric } from "./types.js" */

/**
 * Empty for an old run.
 * @param {Series} series
 * @param {Run} run
 */
export function reasonOf(series, run) {
  return series.details[run.at]?.reason ?? run.outcome?.reason ?? "";
}

/**
 * A metric's value, with what it was held against.
 * @param {Run} run
 * @param {Metric} metric
 */
export function valueLine(run, metric) {
  const withLabel = (/** @type {string} */ label, /** @type {Column} */ column) =>
    typeof column[run.at] === "number" && `${label} ${formatQuantity(column[run.at], metric.unit)}`;
  return factLine(
    formatQuantity(metric.values[run.at], metric.unit),
    withLabel(run.paired ? "base" : "baseline", metric.baselines),
    run.status === "REGRESSION" && withLabel("limit", metric.limits),
  );
}

/**
 * A regression in numbers; nothing for any other verdict.
 * @param {Run} run
 * @param {Metric | undefined} metric
 */
export function lossWords(run, metric) {
  if (run.status !== "REGRESSION" || typeof metric?.values[run.at] !== "number") return undefined;
  const loss = lossIn(metric, run);
  return [
    el("strong", {}, `${metric.name} ${loss && loss > 0 ? formatLoss(loss) : "past its limit"}`),
    valueLine(run, metric),
  ];
}

/**
 * Such as "9 pairs with 1a2b3c4d"; nothing for a run that was not paired.
 * @param {Run} run
 */
export function pairWords({ outcome, base, paired }) {
  if (!outcome?.pair) return paired && "Paired with its base";
  return el(
    "span",
    {},
    `${counted(outcome.pair.count, "pair")} with `,
    base ? hashLink(base) : "its base",
  );
}

/** @param {Run} run */
export function waiverWords({ outcome }) {
  return outcome?.waiver && `Let through by ${outcome.waiver.replaceAll("`", "")}`;
}

/**
 * @param {Series} series
 * @param {Run} run
 */
export function verdictPanel(series, run) {
  const detail = series.details[run.at];
  const reason = reasonOf(series, run);
  const role = `, ${run.eligible ? "" : "not "}eligible for the baseline`;
  /** @type {[string, Child][]} */
  const facts = [
    ["Source", el("span", {}, originLink(run), role)],
    ["Commit", run.commit && commitLink(run, run.commit)],
    ["Pairs", pairWords(run)],
    ["Branch", run.branch],
    ["Build", detail && (webLink(detail.build_url, detail.build_url) ?? detail.build_url)],
  ];
  /** @type {[string, Child][]} */
  const rest = detail ? [...detail.facts, ["Record", el("code", {}, detail.file)]] : [];
  const cautions = detail ? [...detail.evidence, ...detail.warnings] : [];
  return panel(
    "This run",
    `${formatTime(run.time)} UTC`,
    reason && el("p", { class: `reason ${stateOf(run.status)}` }, reason),
    cautions.map((text) => el("p", { class: "finding" }, stateSign("unfit"), text)),
    factList(facts),
    detail?.log &&
      el("details", {}, el("summary", {}, "The worker's log"), el("pre", {}, detail.log)),
    detail
      ? el("details", {}, el("summary", {}, "Output check, plan and machine"), factList(rest))
      : remark(
        "The page holds full details only for the newest runs and the latest failures. " +
          "This run's are in its record in the store.",
      ),
  );
}

/** @param {number | null | undefined} share */
function shareOfPeak(share) {
  if (typeof share !== "number") return quiet(absent);
  const bar = el("span", { style: `width: ${100 * Math.min(1, share)}%` });
  return [
    el("span", { class: "meter", "aria-hidden": "true" }, bar),
    el("span", {}, formatPercent(share, 0)),
  ];
}

/**
 * @param {Series} series
 * @param {Run} run
 */
export function metricsPanel(series, run) {
  const metrics = series.metrics.filter(({ values }) => typeof values[run.at] === "number");
  /** @param {"values" | "baselines" | "limits"} column */
  const quantity = (column) => (/** @type {Metric} */ metric) =>
    formatQuantity(metric[column][run.at], metric.unit);
  const name = (/** @type {Metric} */ metric) => [
    `${metric.name} `,
    metric.failures.includes(run.at)
      ? stateBadge("failing", "past its limit")
      : !metric.gated && quiet("not gated"),
  ];
  return metrics.length > 0 && panel(
    "Metrics",
    "of this run",
    dataTable([
      { title: "Metric", cell: name },
      { title: "Value", cell: quantity("values"), kind: "number" },
      { title: run.paired ? "Base" : "Baseline", cell: quantity("baselines"), kind: "number" },
      { title: "Limit", cell: quantity("limits"), kind: "number" },
      {
        title: run.paired ? "Against base" : "Against baseline",
        cell: (m) => formatLoss(lossIn(m, run)),
        kind: "number",
      },
      { title: "Share of peak", cell: (m) => shareOfPeak(m.shares[run.at]), kind: "number" },
    ], metrics),
  );
}
