// Every benchmark in a row. The small trends are plain SVG, as hundreds of charts would be slow.

import { linkToSeries } from "./address.js";
import { el, svg } from "./dom.js";
import {
  absent,
  counted,
  formatDay,
  formatEngine,
  formatLoss,
  formatPercent,
  formatQuantity,
} from "./format.js";
import { hashLink } from "./links.js";
import { lossAgainst, lossIn } from "./model.js";
import { stateBadge, stateOf, statusBadge } from "./status.js";
import { dataTable, factLine, panel, quiet, remark } from "./widgets.js";

/** @import { Run, Series } from "./model.js" */
/** @import { Latest } from "./selection.js" */

const sparkRuns = 40;
const sparkWidth = 132;
const sparkHeight = 30;
/** The least that a small trend's height stands for, so that noise looks like noise. */
const sparkLeastRange = 0.1;

/**
 * @param {Series} series
 * @param {Run} [run] The run that its link opens.
 */
export function seriesName(series, run) {
  return [
    el("a", { href: linkToSeries(series, run) }, series.id),
    factLine(formatEngine(series.engine, series.weights)),
  ];
}

/** @param {Latest} latest */
function sparkline({ line, current, state, metric }) {
  // Other people's pull requests say nothing of this run's past.
  const past = line.filter((run) => !run.pr || run.pr === current.pr);
  const points = past.slice(-sparkRuns).flatMap((run) => {
    const value = metric?.values[run.at];
    return typeof value === "number" ? { run, value } : [];
  });
  if (points.length === 0) return null;
  const values = points.map(({ value }) => value);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const range = Math.max(high - low, sparkLeastRange * Math.abs(high)) || 1;
  const places = points.map(({ value }, i) =>
    [
      sparkWidth - 4 - (sparkWidth - 8) * (points.length - 1 - i) / Math.max(points.length - 1, 9),
      sparkHeight / 2 - (sparkHeight - 8) * (value - (low + high) / 2) / range,
    ].map((length) => length.toFixed(1))
  );
  const [cx, cy] = places[places.length - 1];
  const last = state === "unmerged" ? state : stateOf(points[points.length - 1].run.status);
  return svg(
    "svg",
    { class: "spark", width: sparkWidth, height: sparkHeight, "aria-hidden": "true" },
    svg("polyline", { points: places.join(" ") }),
    svg("circle", { class: last, cx, cy, r: 2.5 }),
  );
}

/** @param {Latest} latest */
function verdictCell({ current, state }) {
  return state === "unmerged" ? stateBadge(state, "Not run on main") : statusBadge(current.status);
}

/** @param {Latest} latest */
function valueCell({ current, metric }) {
  if (!metric) return absent;
  return [formatQuantity(metric.values[current.at], metric.unit), factLine(metric.name)];
}

/** @param {Latest} latest */
function shiftCell({ series, runs, metric }) {
  const shown = metric?.shifts.filter(({ at }) =>
    at >= runs[0].at && at <= runs[runs.length - 1].at
  );
  const shift = shown?.toSorted((a, b) => b.at - a.at)[0];
  if (!metric || !shift) return quiet(absent);
  const run = series.runs[shift.at];
  return [
    formatLoss(lossAgainst(metric, shift.after, shift.before)),
    factLine(hashLink(run), formatDay(run.time)),
  ];
}

/** @param {Latest[]} benchmarks */
export function benchmarkTable(benchmarks) {
  const seeding = benchmarks.some(({ state }) => state === "uncalibrated") && remark(
    "A benchmark without a baseline has not passed: only its static limits were checked. ",
    [el("code", {}, "perflane calibrate"), " gives it one."],
  );
  return panel(
    "All benchmarks",
    counted(benchmarks.length, "benchmark"),
    seeding,
    dataTable(
      [
        { title: "Verdict", cell: verdictCell },
        { title: "Benchmark", cell: ({ series }) => seriesName(series), kind: "name" },
        { title: "Lane", cell: ({ series }) => el("span", { title: series.device }, series.lane) },
        { title: "Value", cell: valueCell, kind: "number" },
        {
          title: "Against baseline",
          cell: ({ metric, current }) => formatLoss(metric && lossIn(metric, current)),
          kind: "number extra",
        },
        {
          title: "Of peak",
          cell: ({ metric, current }) => formatPercent(metric?.shares[current.at], 0),
          kind: "number extra",
        },
        { title: `Last ${sparkRuns} runs`, cell: sparkline, kind: "extra" },
        { title: "Last shift", cell: shiftCell, kind: "whole extra" },
      ],
      benchmarks,
      { attributesOf: () => ({ class: "stacks" }) },
    ),
  );
}
