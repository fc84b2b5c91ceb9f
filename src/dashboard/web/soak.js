// Soaks: whether a benchmark stays steady over many processes.

import { linkWith } from "./address.js";
import { curveChart } from "./charts.js";
import { el } from "./dom.js";
import { nothingMatches } from "./filters.js";
import {
  absent,
  counted,
  formatEngine,
  formatNumber,
  formatPercent,
  formatQuantity,
  formatSpan,
  formatTime,
} from "./format.js";
import { commitLink } from "./links.js";
import { sensorFigure } from "./run_charts.js";
import { chosenSoaks } from "./selection.js";
import { stateSign, statusBadge } from "./status.js";
import { dataTable, emptyState, factLine, factList, figureRow, panel, remark } from "./widgets.js";

/** @import { Address } from "./address.js" */
/** @import { Model } from "./model.js" */
/** @import { Soak, SoakMetric } from "./types.js" */

/** @param {Soak} soak */
export function soakKey(soak) {
  return [soak.id, soak.lane, soak.time].join("/");
}

/**
 * The newest of each benchmark on each lane.
 * @param {Soak[]} soaks
 */
export function newestSoaks(soaks) {
  return soaks.filter((soak) =>
    soaks.find(({ id, lane }) => id === soak.id && lane === soak.lane) === soak
  );
}

/** @param {number | null} count */
function soakCount(count) {
  return count === null ? absent : formatNumber(count);
}

/**
 * @param {Soak["throttled"][number]} throttle
 * @returns {[string, string, string]}
 */
function throttleFigure({ reason, share }) {
  return ["Throttled", formatPercent(share, 0), reason.replaceAll("_", " ")];
}

/** @param {Soak} soak */
function findingsPanel(soak) {
  const finding = (/** @type {Soak["findings"][number]} */ { fails, text }) =>
    el("p", { class: "finding" }, stateSign(fails ? "failing" : "unfit"), text);
  return panel(
    "Findings",
    null,
    figureRow([
      ["Runs", soakCount(soak.runs), soak.ending !== "finished" && soak.ending],
      ["Failed", soakCount(soak.failed_runs)],
      ["Lasted", formatSpan(soak.duration_s)],
      ...soak.throttled.map(throttleFigure),
    ]),
    soak.findings.length > 0 ? soak.findings.map(finding) : remark("Nothing was found."),
  );
}

/** @param {Soak} soak */
function soakCharts(soak) {
  const markers = soak.failed_at.map((from) => ({ from, colour: "failing", dash: [3, 3] }));
  const metrics = soak.metrics.flatMap(({ name, unit, curve }) =>
    curve
      ? el(
        "figure",
        {},
        el("figcaption", {}, name),
        curveChart(curve, { name, unit, across: "Run", markers }),
      )
      : []
  );
  const sensors = soak.sensors.map((sensor) => sensorFigure(sensor, "Run", markers));
  return metrics.length + sensors.length > 0 && panel(
    "Run by run",
    markers.length > 0 && "a dashed line is a run that failed",
    el("div", { class: "multiples" }, metrics, sensors),
  );
}

/** @param {Soak} soak */
function variationPanel(soak) {
  /** @param {"deviation_within" | "deviation_between" | "limit_could_hold" | "gate_limit"} key */
  const percent = (key) => (/** @type {SoakMetric} */ metric) => formatPercent(metric[key], 2);
  return soak.metrics.length > 0 && panel(
    "Variation",
    "standard deviation over the mean",
    dataTable([
      { title: "Metric", cell: ({ name }) => name },
      { title: "Median", cell: ({ median, unit }) => formatQuantity(median, unit), kind: "number" },
      { title: "Within a process", cell: percent("deviation_within"), kind: "number" },
      { title: "Between processes", cell: percent("deviation_between"), kind: "number" },
      { title: "Limit it could hold", cell: percent("limit_could_hold"), kind: "number" },
      { title: "The gate's limit", cell: percent("gate_limit"), kind: "number" },
    ], soak.metrics),
  );
}

/**
 * @param {Soak[]} soaks
 * @param {Soak} chosen
 */
function soakTable(soaks, chosen) {
  const name = (/** @type {Soak} */ soak) => [
    el("a", { href: linkWith({ soak: soakKey(soak) }) }, soak.id),
    factLine(formatEngine(soak.engine, soak.weights)),
  ];
  return panel(
    "All soaks",
    counted(soaks.length, "soak"),
    dataTable(
      [
        { title: "Verdict", cell: ({ verdict }) => statusBadge(verdict) },
        { title: "Benchmark", cell: name, kind: "name" },
        { title: "Lane", cell: ({ lane }) => lane },
        { title: "Time (UTC)", cell: ({ time }) => formatTime(time), kind: "whole" },
        { title: "Runs", cell: ({ runs }) => soakCount(runs), kind: "number extra" },
        { title: "Lasted", cell: (soak) => formatSpan(soak.duration_s), kind: "number extra" },
      ],
      soaks,
      { attributesOf: (soak) => ({ class: "stacks", "aria-current": soak === chosen }) },
    ),
  );
}

/**
 * @param {Model} model
 * @param {Address} address
 */
export function soakView(model, address) {
  if (model.soaks.length === 0) {
    return [emptyState(
      "No soaks yet",
      el("code", {}, "perflane soak"),
      " repeats benchmarks in fresh processes, to find flaky failures, leaks and slowdown with heat.",
    )];
  }
  const soaks = chosenSoaks(model, address);
  if (soaks.length === 0) return [nothingMatches()];
  const soak = soaks.find((other) => soakKey(other) === address.soak) ??
    newestSoaks(soaks).find(({ verdict }) => verdict === "UNSTABLE") ?? soaks[0];
  return [
    el(
      "header",
      { class: "title" },
      el("h1", {}, `Soak of ${soak.id}`, statusBadge(soak.verdict)),
      factLine(
        `Lane ${soak.lane}`,
        soak.device !== soak.lane && soak.device,
        formatEngine(soak.engine, soak.weights),
        `${formatTime(soak.time)} UTC`,
        soak.commit && commitLink(soak),
      ),
    ),
    el(
      "div",
      { class: "pair" },
      findingsPanel(soak),
      soak.observations.length > 0 && panel("Observed", null, factList(soak.observations)),
    ),
    soakCharts(soak),
    variationPanel(soak),
    soakTable(soaks, soak),
  ];
}
