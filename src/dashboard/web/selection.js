// Applies the filters, and decides which run speaks for a benchmark.

import { secondsPerDay } from "./format.js";
import { leadingMetric } from "./model.js";
import { stateOf, states } from "./status.js";

/** @import { Address } from "./address.js" */
/** @import { Model, Run, Series } from "./model.js" */
/** @import { State } from "./status.js" */
/** @import { Metric, Names, Soak } from "./types.js" */

/**
 * A series under the filters.
 * @typedef {{series: Series, runs: Run[], current: Run, state: State, metric?: Metric}} Latest
 */

/**
 * @param {Names} names
 * @param {Address} address
 */
export function namesMatch(names, address) {
  const text = `${names.id} ${names.engine} ${names.device}`.toLowerCase();
  return (!address.lane || names.lane === address.lane) &&
    (!address.family || names.family === address.family) &&
    address.q.toLowerCase().split(/\s+/).every((word) => text.includes(word));
}

/**
 * Both dates count, as whole days in UTC.
 * @param {Address} address
 * @returns {(run: {time: number | null, source: string}) => boolean}
 */
function runFilter(address) {
  const startOf = (/** @type {string} */ day) => Date.parse(`${day}T00:00:00Z`) / 1000;
  const from = startOf(address.from);
  const until = startOf(address.to) + secondsPerDay;
  return ({ time, source }) =>
    (!address.source || (source || "unknown") === address.source) &&
    (Number.isNaN(from) || (time !== null && time >= from)) &&
    (Number.isNaN(until) || (time !== null && time < until));
}

/**
 * The newest run, except that a failure on main stands until main passes or a shift is accepted:
 * a branch that passes has mended nothing yet.
 * @param {Run[]} runs
 */
function currentRun(runs) {
  const onMain = runs.findLast((run) => run.source === "scheduled_main" || run.eligible);
  return onMain && stateOf(onMain.status) === "failing" ? onMain : runs[runs.length - 1];
}

/**
 * Nothing if the filters on source and dates leave no run.
 * @param {Series} series
 * @param {Address} address
 * @returns {Latest | undefined}
 */
export function latestOf(series, address) {
  const runs = series.runs.filter(runFilter(address));
  if (runs.length === 0) return undefined;
  const current = currentRun(runs);
  const metric = leadingMetric(series, current);
  return { series, runs, current, state: stateOf(current.status), metric };
}

/**
 * The worst state first.
 * @param {Model} model
 * @param {Address} address
 */
export function chosenLatest(model, address) {
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  return model.series.filter((series) => namesMatch(series, address))
    .flatMap((series) => latestOf(series, address) ?? [])
    .sort((a, b) =>
      states.indexOf(a.state) - states.indexOf(b.state) || byName(a.series.id, b.series.id)
    );
}

/**
 * @param {Model} model
 * @param {Address} address
 * @returns {Soak[]}
 */
export function chosenSoaks(model, address) {
  return model.soaks.filter((soak) => namesMatch(soak, address)).filter(runFilter(address));
}

/**
 * The first of the failures that lead up to the current one, among runs of the same source and
 * pull request.
 * @param {Latest} latest
 */
export function failingSince({ runs, current }) {
  const line = runs.filter((run) =>
    run.at <= current.at && (run.anchor || (run.source === current.source && run.pr === current.pr))
  );
  const lastGood = line.findLastIndex((run) => ["PASS", "CALIBRATION_NEEDED"].includes(run.status));
  return line[lastGood + 1] ?? current;
}
