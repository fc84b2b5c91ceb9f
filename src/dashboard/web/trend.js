// One metric over a benchmark's runs, with the baseline and limit that each was judged by.

import { adjustAddress, runKey } from "./address.js";
import { chartBox, linearAxis, markerPlugin, themeColour, valueAxis } from "./charts.js";
import { el } from "./dom.js";
import {
  displayUnit,
  formatCommit,
  formatDay,
  formatLoss,
  formatOrigin,
  formatQuantity,
  formatTime,
  secondsPerDay,
} from "./format.js";
import { lossAgainst, lossIn } from "./model.js";
import { statusLabel } from "./status.js";
import { pointDatasets, trendLegend } from "./trend_points.js";
import { remark } from "./widgets.js";

/** @import { Marker } from "./charts.js" */
/** @import { Run, Series } from "./model.js" */
/** @import { Column, Metric } from "./types.js" */

const mostRunsDrawn = 1500;

/**
 * Each run's bound is a short level, so that one run alone still has a line.
 * @param {Run[]} runs
 * @param {Column} column
 * @param {number} factor
 */
function boundSteps(runs, column, factor) {
  return runs.flatMap((run, x) => {
    const bound = column[run.at];
    const y = typeof bound === "number" ? bound * factor : null;
    return [{ x: x - 0.5, y }, { x: x + 0.5, y }];
  });
}

/**
 * @param {Series} series
 * @param {Run[]} runs
 * @param {Metric} metric
 * @returns {Marker[]}
 */
function trendMarkers(series, runs, metric) {
  /** Just before that run, or the next that the filters leave. @param {number} at */
  const edge = (at) => runs.findIndex((run) => run.at >= at) - 0.5;
  const shifts = metric.shifts.map(({ at, before, after }) => ({
    from: edge(at),
    colour: "ink",
    label: `${formatLoss(lossAgainst(metric, after, before))} at ` +
      formatCommit(series.runs[at].commit).slice(0, 12),
  }));
  const cohorts = series.changes.map(({ at, why }) => ({
    from: edge(at),
    colour: "quiet",
    dash: [2, 3],
    label: `New ${why.map((line) => line.split(":")[0]).slice(0, 2).join(", ")}`,
  }));
  return [...shifts, ...cohorts].filter(({ from }) => from > 0);
}

/**
 * @param {Run} run
 * @param {Metric} metric
 */
function tooltipLines(run, metric) {
  const loss = lossIn(metric, run);
  return [
    formatQuantity(metric.values[run.at], metric.unit) +
    (loss === null
      ? ""
      : `, ${formatLoss(loss)} against ${run.paired ? "its base" : "the baseline"}`),
    `${statusLabel(run.status)}, ${run.eligible ? "eligible" : "not eligible"}`,
    `${formatOrigin(run)}, commit ${formatCommit(run.commit)}${
      run.dirty ? ", with uncommitted changes" : ""
    }`,
    ...(run.subject ? [run.subject.slice(0, 72)] : []),
  ];
}

/**
 * Runs are evenly spaced, since a calibration's five are seconds apart and nightly ones a day.
 * @param {Run[]} runs
 */
function runAxis(runs) {
  const span = (runs[runs.length - 1].time ?? 0) - (runs[0].time ?? 0);
  const labelOf = (/** @type {Run} */ { time }) =>
    span < 4 * secondsPerDay ? `${formatDay(time)} ${formatTime(time).slice(11)}` : formatDay(time);
  const step = Math.ceil(runs.length / 10);
  return linearAxis("Runs in order (UTC)", {
    min: -0.5,
    max: runs.length - 0.5,
    grid: { drawOnChartArea: false, color: themeColour("line") },
    afterBuildTicks: (/** @type {any} */ axis) => {
      axis.ticks = runs.flatMap((_, value) => value % step === 0 ? { value } : []);
    },
    ticks: {
      maxRotation: 0,
      autoSkipPadding: 16,
      callback: (/** @type {number} */ x) => labelOf(runs[x]),
    },
  });
}

/**
 * @param {Series} series
 * @param {Run[]} filtered
 * @param {Metric} metric
 * @param {Run} chosen
 */
export function trendChart(series, filtered, metric, chosen) {
  const runs = filtered.slice(-mostRunsDrawn);
  const typical = runs.map((run) => metric.values[run.at]).findLast(Boolean) ?? 0;
  const [unit, factor] = displayUnit(metric.unit, typical);
  const bounds = [
    { label: "Baseline", colour: "baseline", dash: [], column: metric.baselines },
    { label: "Limit", colour: "failing", dash: [5, 4], column: metric.limits },
  ].map((bound) => ({
    ...bound,
    column: bound.column.map((cell, at) => series.runs[at].paired ? null : cell),
  })).filter(({ column }) => runs.some((run) => typeof column[run.at] === "number"));
  const points = pointDatasets(runs, metric, factor);
  const lines = bounds.map(({ label, colour, dash, column }) => ({
    label,
    data: boundSteps(runs, column, factor),
    showLine: true,
    order: 1,
    pointRadius: 0,
    pointHoverRadius: 0,
    borderWidth: 1.25,
    borderDash: dash,
    borderColor: themeColour(colour),
  }));

  const choose = (/** @type {Run | undefined} */ run) =>
    run && adjustAddress({ run: runKey(series, run), metric: metric.name });
  const place = runs.indexOf(chosen);
  const margin = runs.length / 150; // The band is as wide whatever the number of runs.
  const band = place < 0 ? [] : [{ from: place - margin, to: place + margin, colour: "chosen" }];
  const box = chartBox(`${metric.name} over ${runs.length} runs; the table of runs has each`, {
    type: "scatter",
    data: { datasets: [...points, ...lines] },
    options: {
      layout: { padding: { top: 22 } },
      interaction: { mode: "nearestPoint" },
      onClick: (/** @type {unknown} */ _, /** @type {any[]} */ [hit]) =>
        hit && choose(runs[points[hit.datasetIndex].data[hit.index].x]),
      scales: {
        x: runAxis(runs),
        y: valueAxis(unit ? `${metric.name} (${unit})` : metric.name, typical * factor),
        floor: { type: "linear", axis: "y", position: "right", display: false, min: 0, max: 1 },
      },
      plugins: {
        tooltip: {
          callbacks: {
            title: (/** @type {any[]} */ [item]) => formatTime(runs[item.parsed.x].time),
            label: (/** @type {any} */ item) => tooltipLines(runs[item.parsed.x], metric),
          },
        },
      },
    },
    plugins: [markerPlugin([...band, ...trendMarkers(series, runs, metric)])],
  }, "large");

  const steps = new Map([
    ["ArrowLeft", place - 1],
    ["ArrowRight", place + 1],
    ["Home", 0],
    ["End", runs.length - 1],
  ]);
  const keydown = (/** @type {Event} */ event) => {
    const { key, altKey } = /** @type {KeyboardEvent} */ (event);
    if (altKey || !steps.has(key)) return;
    event.preventDefault();
    choose(runs[steps.get(key) ?? place]);
  };
  const hint = "Trend. The left and right arrows choose a run.";
  return [
    el("div", { id: "trend", tabindex: 0, role: "group", "aria-label": hint, keydown }, box),
    trendLegend(points, bounds),
    runs.length < filtered.length &&
    remark(`These are the newest ${mostRunsDrawn} runs. Set the dates to see earlier ones.`),
  ];
}
