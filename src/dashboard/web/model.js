// The page's data as objects, and what follows from it.

/** @import { Data, Metric, Origin, StoredSeries } from "./types.js" */

/**
 * @typedef {Origin & {at: number, time: number | null, status: string, cohort: number,
 *   eligible: boolean, anchor: boolean, paired: boolean}} Run
 */

/** @typedef {Omit<StoredSeries, "runs"> & {runs: Run[], place: string, weights: string}} Series */
/** @typedef {Omit<Data, "series"> & {series: Series[]}} Model */

/**
 * FastVideo's records do not keep the baseline that they were compared with, so this applies its
 * rule again: the median of the cohort's last five eligible runs.
 * @param {Metric} metric
 * @param {Run[]} runs
 */
function recomputeBaselines(metric, runs) {
  /** @type {Map<number, Run[]>} */
  const windows = new Map();
  metric.baselines = runs.map((run) => {
    const recent = windows.get(run.cohort) ?? [];
    if (run.eligible) windows.set(run.cohort, [...recent.slice(-4), run]);
    const values = recent.flatMap((past) => metric.values[past.at] ?? []).sort((a, b) => a - b);
    const middle = (values.length - 1) / 2;
    return values.length ? (values[Math.floor(middle)] + values[Math.ceil(middle)]) / 2 : null;
  });
}

/**
 * @param {StoredSeries} stored
 * @param {Data} data
 * @returns {Series}
 */
function unpackSeries(stored, data) {
  const columns = stored.runs;
  const paired = new Set(columns.paired);
  const runs = columns.time.map((time, at) => {
    const [source, commit, branch, pr] = data.origins[columns.origin[at]];
    return {
      at,
      time,
      status: data.statuses[columns.status[at]],
      source: source || "unknown",
      commit,
      branch,
      pr,
      cohort: columns.cohort[at],
      eligible: columns.role[at] > 0,
      anchor: columns.role[at] === 2,
      paired: paired.has(at),
    };
  });
  if (stored.engine === "fastvideo") {
    stored.metrics.filter((metric) => metric.baselines.length === 0)
      .forEach((metric) => recomputeBaselines(metric, runs));
  }
  return {
    ...stored,
    runs,
    place: [stored.lane, stored.engine, stored.device].join("/"),
    weights: stored.details[runs.length - 1]?.weights ?? "",
  };
}

/**
 * @param {Data} data
 * @returns {Model}
 */
export function unpackModel(data) {
  return { ...data, series: data.series.map((stored) => unpackSeries(stored, data)) };
}

/**
 * How much worse `value` is than `reference`; negative if it is better.
 * @param {Metric} metric
 * @param {number | null | undefined} value
 * @param {number | null | undefined} reference
 */
export function lossAgainst(metric, value, reference) {
  if (typeof value !== "number" || !reference) return null;
  return (metric.better === "lower" ? 1 : -1) * (value / reference - 1);
}

/**
 * @param {Metric} metric
 * @param {Run} run
 */
export function lossIn(metric, run) {
  return lossAgainst(metric, metric.values[run.at], metric.baselines[run.at]);
}

/**
 * The metric that says most about a run: the one that failed worst, else the first that is gated.
 * @param {Series} series
 * @param {Run} run
 * @returns {Metric | undefined}
 */
export function leadingMetric(series, run) {
  const measured = series.metrics.filter((metric) => typeof metric.values[run.at] === "number");
  const metrics = measured.length > 0 ? measured : series.metrics;
  const gated = metrics.filter((metric) => metric.gated);
  const broken = metrics.filter((metric) => metric.failures.includes(run.at));
  const suspects = broken.length === 0 && run.status === "REGRESSION" ? gated : broken;
  const [worst] = suspects.toSorted((a, b) => (lossIn(b, run) ?? 0) - (lossIn(a, run) ?? 0));
  return worst ?? gated.find((metric) => metric.name !== "time_s") ?? gated[0] ?? metrics[0];
}

/**
 * The weights are part of the recipe, so any opened record of the run's cohort names them.
 * @param {Series} series
 * @param {Run} run
 * @returns {string | undefined}
 */
export function weightsIn(series, run) {
  const isOfCohort = (/** @type {number} */ at) => series.runs[at].cohort === run.cohort;
  const opened = Object.keys(series.details).map(Number).find(isOfCohort);
  const known = series.details[run.at] ?? series.details[opened ?? -1];
  return (known ?? series.changes.find((change) => isOfCohort(change.at)))?.weights;
}
