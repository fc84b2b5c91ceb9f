// Applies the filters, and decides which run speaks for a benchmark.

import { secondsPerDay } from "./format.js";
import { leadingMetric } from "./model.js";
import { stateOf, states } from "./status.js";

/** @import { Address } from "./address.js" */
/** @import { Model, Run, Series } from "./model.js" */
/** @import { State } from "./status.js" */
/** @import { Metric, Names, Soak } from "./types.js" */

/**
 * A series under the filters. `line` has those of its `runs` that may speak for it.
 * @typedef {{series: Series, runs: Run[], line: Run[], current: Run, state: State, metric?: Metric}} Latest
 */

/**
 * @param {Names} names
 * @param {Address} address
 * @param {string} more Other text in which the search may find its words.
 */
export function namesMatch(names, address, more = "") {
  const text = `${names.id} ${names.engine} ${names.device} ${more}`.toLowerCase();
  return (!address.lane || names.lane === address.lane) &&
    (!address.family || names.family === address.family) &&
    address.q.toLowerCase().split(/\s+/).every((word) => text.includes(word));
}

/**
 * Both dates count, as whole days in UTC.
 * @param {Address} address
 * @returns {(run: {time: number | null, source: string}) => boolean}
 */
export function runFilter(address) {
  const startOf = (/** @type {string} */ day) => Date.parse(`${day}T00:00:00Z`) / 1000;
  const from = startOf(address.from);
  const until = startOf(address.to) + secondsPerDay;
  return ({ time, source }) =>
    (!address.source || source === address.source) &&
    (Number.isNaN(from) || (time !== null && time >= from)) &&
    (Number.isNaN(until) || (time !== null && time < until));
}

/**
 * The newest run of main speaks, unless the reader has chosen a source.
 * Nothing if the filters on source and dates leave no run.
 * @param {Series} series
 * @param {Address} address
 * @returns {Latest | undefined}
 */
export function latestOf(series, address) {
  const runs = series.runs.filter(runFilter(address));
  if (runs.length === 0) return undefined;
  const speaking = address.source ? runs : series.main.filter(runFilter(address));
  const line = speaking.length > 0 ? speaking : runs;
  const current = line[line.length - 1];
  const state = speaking.length > 0 ? stateOf(current.status) : "unmerged";
  return { series, runs, line, current, state, metric: leadingMetric(series, current) };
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
 * The first of the failures that lead up to the current one, among the runs of main or of
 * one pull request.
 * @param {{line: Run[], current: Run}} latest `line` ends with `current`.
 */
export function failingSince({ line, current }) {
  const own = line.filter((run) => run.anchor || run.pr === current.pr);
  const lastGood = own.findLastIndex((run) => ["PASS", "CALIBRATION_NEEDED"].includes(run.status));
  return own[lastGood + 1] ?? current;
}
