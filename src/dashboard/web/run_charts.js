// Inside the chosen run: its samples, its stages, and what the GPU did meanwhile.

import { chartBox, curveChart, linearAxis, themeColour } from "./charts.js";
import { el } from "./dom.js";
import {
  counted,
  displayUnit,
  formatLoss,
  formatPercent,
  formatQuantity,
  formatTime,
} from "./format.js";
import { hashLink } from "./links.js";
import { lossIn } from "./model.js";
import { dataTable, panel, quiet, remark } from "./widgets.js";

/** @import { Marker } from "./charts.js" */
/** @import { Run, Series } from "./model.js" */
/** @import { Curve, Metric, Sensor } from "./types.js" */

/** @type {Map<string, [title: string, unit: string]>} */
const sensorTitles = new Map([
  ["sm_clock_mhz", ["SM clock", "MHz"]],
  ["power_w", ["Power", "W"]],
  ["temperature_c", ["Temperature", "°C"]],
  ["utilization_percent", ["Utilisation", "%"]],
  ["memory_used_bytes", ["Memory in use", "B"]],
  ["host_bytes", ["Worker's host memory", "B"]],
  ["device_bytes", ["GPU memory", "B"]],
  ["system_bytes", ["System memory", "B"]],
]);

/**
 * @param {Series} series
 * @param {Run} run
 * @param {Metric | undefined} metric
 */
export function samplesPanel(series, run, metric) {
  const all = series.details[run.at]?.samples;
  if (!metric || !all) return null;
  const samples = all.find((entry) => entry.metric === metric.name);
  if (!samples) {
    return panel("Samples", null, remark(`The record has no samples of ${metric.name}.`));
  }
  const spread = samples.deviation === null
    ? ""
    : `, deviation ${formatPercent(samples.deviation, 2)}`;
  return panel(
    "Samples",
    `${counted(samples.count, "sample")} of ${metric.name}${spread}`,
    curveChart(samples.curve, {
      name: metric.name,
      unit: metric.unit,
      across: "Sample",
      size: "medium",
    }),
  );
}

/**
 * @param {Series} series
 * @param {Run} run
 */
export function stagesPanel(series, run) {
  const names = Object.values(series.details).flatMap((detail) => detail?.stages ?? []);
  const stages = series.metrics.filter(({ name, values }) =>
    names.includes(name) && values[run.at]
  );
  if (stages.length === 0) return null;
  const timeOf = (/** @type {Metric} */ stage) => stage.values[run.at] ?? 0;
  const total = stages.reduce((sum, stage) => sum + timeOf(stage), 0);
  const [unit, factor] = displayUnit("s", total);
  const hasBaseline = stages.every((stage) => stage.baselines[run.at]);
  const colourOf = (/** @type {Metric} */ stage) => `stage-${stages.indexOf(stage) % 4}`;
  const nameOf = (/** @type {Metric} */ stage) => stage.name.replace(/(_time)?_s$/, "");
  const chart = chartBox("The time of each stage; the table below has each", {
    type: "bar",
    data: {
      labels: hasBaseline ? ["This run", "Baseline"] : ["This run"],
      datasets: stages.map((stage) => ({
        label: nameOf(stage),
        data: [timeOf(stage), ...(hasBaseline ? [stage.baselines[run.at] ?? 0] : [])]
          .map((time) => time * factor),
        backgroundColor: themeColour(colourOf(stage)),
        borderColor: themeColour("surface"),
        borderWidth: { right: 1 },
        maxBarThickness: 20,
      })),
    },
    options: {
      indexAxis: "y",
      interaction: { mode: "index", axis: "y" },
      scales: {
        x: linearAxis(`Time (${unit})`, { stacked: true }),
        y: { stacked: true, grid: { display: false, drawBorder: false } },
      },
    },
  }, "strip");
  const key = (/** @type {Metric} */ stage) => [
    el("span", { class: "swatch", style: `background: var(--${colourOf(stage)})` }),
    nameOf(stage),
  ];
  return panel(
    "Stage split",
    `${formatQuantity(total, "s")} in all`,
    chart,
    dataTable([
      { title: "Stage", cell: key, kind: "whole" },
      { title: "Time", cell: (stage) => formatQuantity(timeOf(stage), "s"), kind: "number" },
      { title: "Share", cell: (stage) => formatPercent(timeOf(stage) / total), kind: "number" },
      {
        title: "Against baseline",
        cell: (stage) => formatLoss(lossIn(stage, run)),
        kind: "number",
      },
    ], stages),
  );
}

/**
 * A fine-tuning run's loss, over that of the last earlier run of main that did the same work.
 * @param {Series} series
 * @param {Run} run
 */
export function lossCurvePanel(series, run) {
  const curveOf = (/** @type {Run} */ { at }) => series.details[at]?.loss_curve;
  const workOf = (/** @type {Run} */ { cohort }) => series.cohorts[cohort].work;
  const curve = curveOf(run);
  if (!curve) return null;
  const earlier = series.main.findLast((other) =>
    other.at < run.at && other.status === "PASS" && curveOf(other) && workOf(other) === workOf(run)
  );
  const reference = earlier && curveOf(earlier);
  const isSame = String(reference?.y) === String(curve.y);
  return panel(
    "Training loss",
    earlier &&
      el(
        "span",
        {},
        `${isSame ? "the same as" : "dashed:"} the run of ${formatTime(earlier.time)} `,
        earlier.commit && hashLink(earlier),
      ),
    curveChart(curve, { name: "Loss", unit: "nats", across: "Step", size: "medium", reference }),
  );
}

/**
 * @param {Series} series
 * @param {Run} run
 */
export function picturePanel(series, run) {
  const src = series.details[run.at]?.picture;
  if (!src) return null;
  const image = el("img", { class: "picture", src, alt: "What this run made" });
  return panel("Picture", "Seeded weights give noise", image);
}

/**
 * @param {{name: string, curve: Curve | null} & Partial<Sensor>} sensor
 * @param {string} across
 * @param {Marker[]} markers
 */
export function sensorFigure({ name, curve, statistic, value, min, max }, across, markers) {
  const [title, unit] = sensorTitles.get(name) ?? [name, ""];
  const hasValue = typeof value === "number";
  const range = `From ${formatQuantity(min, unit)} to ${formatQuantity(max, unit)}`;
  return el(
    "figure",
    {},
    el("figcaption", {}, title, hasValue && quiet(`${statistic} ${formatQuantity(value, unit)}`)),
    curve ? curveChart(curve, { name: title, unit, across, markers }) : remark(range),
  );
}

/**
 * @param {Series} series
 * @param {Run} run
 */
export function telemetryPanel(series, run) {
  const telemetry = series.details[run.at]?.telemetry;
  const read = telemetry?.sensors.filter(({ value, curve }) => value !== null || curve) ?? [];
  if (!telemetry || read.length === 0) return null;
  const missing = telemetry.sensors.filter((sensor) => !read.includes(sensor))
    .map(({ name, reason }) => `${sensorTitles.get(name)?.[0]}${reason ? ` (${reason})` : ""}`);
  const { timed_from_s: from, timed_until_s: to, throttles } = telemetry;
  const timed = from === null || to === null ? [] : [{ from, to, colour: "chosen" }];
  const figures = read.map((sensor) => sensorFigure(sensor, "Time (s)", timed));
  return panel(
    "Telemetry",
    timed.length > 0 && "the timed span is shaded",
    throttles.length > 0 &&
      remark(`Clock limited by: ${throttles.join(", ").replaceAll("_", " ")}`),
    el("div", { class: "multiples" }, figures),
    missing.length > 0 && remark(`Not available: ${missing.join(", ")}`),
  );
}
