// Sorts runs into changes, which are commits and pull requests, and picks each one's results.

import { formatCommit } from "./format.js";
import { commitKey, pullRequestKey } from "./links.js";
import { isScheduledMain } from "./main_runs.js";
import { leadingMetric, lossIn } from "./model.js";
import { namesMatch, runFilter } from "./selection.js";
import { stateOf } from "./status.js";

/** @import { Address } from "./address.js" */
/** @import { Model, Run, Series } from "./model.js" */
/** @import { State } from "./status.js" */
/** @import { Commit, Metric } from "./types.js" */

/**
 * @typedef {object} Change
 * @property {string} key Names it in an address.
 * @property {string} pr Empty for a commit.
 * @property {Commit} tip The commit, or the last that was measured of a pull request.
 * @property {Run} [newest] None for a commit that is only known as a base or from a bisection.
 * @property {boolean} isListed A commit that only a pull request has run is found through that.
 * @property {Map<Series, Run[]>} runs
 * @property {Map<Series, Run>} blamed The regressions that a bisection traced to it.
 */

/**
 * The run that stands for one series in a change.
 * @typedef {{series: Series, run: Run, state: State, metric?: Metric, loss: number | null}} Result
 */

/** @type {Change[] | undefined} */
let indexedChanges;

/** @param {Model} model */
function indexChanges(model) {
  /** @type {Map<string, Change>} */
  const byKey = new Map();
  const changeOf = (/** @type {Commit} */ tip, pr = "") => {
    const key = pr ? pullRequestKey(pr) : commitKey(tip);
    const change = byKey.get(key) ??
      { key, pr, tip, isListed: false, runs: new Map(), blamed: new Map() };
    byKey.set(key, change);
    return change;
  };
  const add = (
    /** @type {Change} */ change,
    /** @type {Series} */ series,
    /** @type {Run} */ run,
  ) => {
    if (!change.runs.has(series)) change.runs.set(series, []);
    change.runs.get(series)?.push(run);
    change.isListed ||= change.pr === run.pr;
    if ((run.time ?? 0) >= (change.newest?.time ?? 0)) change.tip = change.newest = run;
  };
  for (const series of model.series) {
    for (const run of series.runs) {
      if (run.pr) add(changeOf(run, run.pr), series, run);
      if (run.commit) add(changeOf(run), series, run);
      if (run.base) changeOf(run.base);
      run.slowCommits?.forEach((commit) => changeOf(commit).blamed.set(series, run));
    }
  }
  model.soaks.filter(({ commit }) => commit).forEach((soak) => changeOf(soak));
  return [...byKey.values()].sort((a, b) => (b.newest?.time ?? 0) - (a.newest?.time ?? 0));
}

/**
 * The last to be measured comes first.
 * @param {Model} model
 */
export function allChanges(model) {
  return indexedChanges ??= indexChanges(model);
}

/**
 * The change with that key, or the one commit whose hash begins so.
 * @param {Model} model
 * @param {string} key
 */
export function findChange(model, key) {
  const changes = allChanges(model);
  const begun = changes.filter(({ pr, tip }) =>
    !pr && !tip.dirty && key.length >= 4 && tip.commit.startsWith(key.toLowerCase())
  );
  return changes.find((change) => change.key === key) ??
    (begun.length === 1 ? begun[0] : undefined);
}

/** @param {Change} change */
export function changeName({ pr, tip }) {
  return pr ? `PR #${pr}` : `${formatCommit(tip.commit)}${tip.dirty ? "-dirty" : ""}`;
}

/**
 * What the search finds a change by.
 * @param {Change} change
 */
export function changeText({ pr, tip, newest }) {
  return `${pr && `PR #${pr}`} ${tip.commit} ${tip.subject} ${newest?.branch ?? ""}`;
}

/**
 * A change's runs of each series that the filters leave.
 * @param {Change} change
 * @param {Address} address
 * @returns {Map<Series, Run[]>}
 */
export function chosenRuns(change, address, text = changeText(change)) {
  const isChosen = runFilter(address);
  return new Map([...change.runs].flatMap(([series, runs]) => {
    const chosen = namesMatch(series, address, text) ? runs.filter(isChosen) : [];
    return chosen.length > 0 ? [[series, chosen]] : [];
  }));
}

/**
 * The newest of a change's runs, and of scheduled main's if it has any. An acceptance does not
 * hide the failure that it accepted.
 * @param {Run[]} runs At least one.
 */
export function standingRun(runs) {
  const own = runs.some(isScheduledMain) ? runs.filter(isScheduledMain) : runs;
  const judged = own.findLast((run) => !run.anchor);
  return judged?.status === "REGRESSION" ? judged : own[own.length - 1];
}

/**
 * @param {Series} series
 * @param {Run} run
 * @returns {Result}
 */
export function resultOf(series, run) {
  const state = stateOf(run.status);
  const [best] = state === "passing" && run.outcome?.gained
    ? series.metrics.filter(({ gated }) => gated)
      .sort((a, b) => (lossIn(a, run) ?? 0) - (lossIn(b, run) ?? 0))
    : [];
  const metric = best ?? leadingMetric(series, run);
  return { series, run, state, metric, loss: metric ? lossIn(metric, run) : null };
}

/**
 * A change's results under the filters. Each list has the largest change first.
 * @param {Change} change
 * @param {Address} address
 */
export function resultsOf(change, address) {
  const all = [...chosenRuns(change, address)]
    .map(([series, runs]) => resultOf(series, standingRun(runs)))
    .sort((a, b) => Math.abs(b.loss ?? 0) - Math.abs(a.loss ?? 0));
  const fails = (/** @type {Result} */ { state }) => state === "failing" || state === "unfit";
  const held = all.filter((result) => !fails(result));
  return {
    all,
    failures: all.filter(fails),
    gains: held.filter(({ run }) => run.outcome?.gained),
    rest: held.filter(({ run }) => !run.outcome?.gained),
  };
}
