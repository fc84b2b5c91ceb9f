// The page's data as objects, and what follows from it.

import { findRunsOfMain } from "./main_runs.js";

/** @import { Commit, Data, Metric, Origin, Outcome, Soak, StoredSeries } from "./types.js" */

/**
 * `base` is the commit that it was paired with.
 * @typedef {Origin & {at: number, time: number | null, status: string, cohort: number,
 *   machine: number, eligible: boolean, anchor: boolean, paired: boolean, outcome?: Outcome,
 *   base?: Commit, slowCommits?: SlowCommit[]}} Run
 */

/**
 * `main` has the runs that give it its state.
 * @typedef {Omit<StoredSeries, "runs">
 *   & {runs: Run[], main: Run[], place: string, weights: string}} Series
 */

/**
 * @typedef {Omit<Data, "series" | "soaks" | "origins">
 *   & {series: Series[], soaks: Soak[], origins: Origin[]}} Model
 */

/** @typedef {Commit & {loss: number, untested: string[]}} SlowCommit */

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
 * A record that lacks its commit's subject or repository takes those of another of that commit.
 * @param {Data} data
 */
function unpackOrigins(data) {
  /** @type {Map<string, {subject: string, repository: string}>} */
  const commits = new Map();
  for (const [, commit, , , subject, repository] of data.origins.filter(([, hash]) => hash)) {
    const known = commits.get(commit);
    commits.set(commit, {
      subject: subject || (known?.subject ?? ""),
      repository: repository || (known?.repository ?? ""),
    });
  }
  const origins = data.origins.map(([source, commit, branch, pr, subject, repository, dirty]) => (
    {
      source: source || "unknown",
      commit,
      branch,
      pr,
      subject,
      repository,
      dirty,
      ...commits.get(commit),
    }
  ));
  return { origins, commits };
}

/**
 * @param {StoredSeries} stored
 * @param {string[]} statuses
 * @param {ReturnType<typeof unpackOrigins>} known
 * @returns {Series}
 */
function unpackSeries(stored, statuses, { origins, commits }) {
  const columns = stored.runs;
  const paired = new Set(columns.paired);
  /** @type {Run[]} */
  const runs = columns.time.map((time, at) => ({
    ...origins[columns.origin[at]],
    at,
    time,
    status: statuses[columns.status[at]],
    cohort: columns.cohort[at],
    machine: columns.machine[at],
    eligible: columns.role[at] > 0,
    anchor: columns.role[at] === 2,
    paired: paired.has(at),
  }));
  for (const outcome of stored.outcomes) {
    const run = runs[outcome.at];
    const ofRepository = { repository: run.repository, dirty: false };
    const base = outcome.pair?.base;
    run.outcome = outcome;
    run.slowCommits = outcome.slow_commits?.map((found) => ({ ...ofRepository, ...found }));
    if (base) {
      run.base = { ...ofRepository, commit: base, subject: commits.get(base)?.subject ?? "" };
    }
  }
  if (stored.engine === "fastvideo") {
    stored.metrics.filter((metric) => metric.baselines.length === 0)
      .forEach((metric) => recomputeBaselines(metric, runs));
  }
  return {
    ...stored,
    runs,
    main: [],
    place: [stored.lane, stored.engine, stored.device].join("/"),
    weights: stored.details[runs.length - 1]?.weights ?? "",
  };
}

/**
 * @param {Data} data
 * @returns {Model}
 */
export function unpackModel(data) {
  const known = unpackOrigins(data);
  const series = data.series.map((stored) => unpackSeries(stored, data.statuses, known));
  findRunsOfMain(series);
  return {
    ...data,
    origins: known.origins,
    series,
    soaks: data.soaks.map((soak) => ({ ...soak, ...known.origins[soak.origin] })),
  };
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
