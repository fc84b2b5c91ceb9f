// Compares two changes, like with like: one benchmark doing the same work on the same hardware.

import { changeText, chosenRuns, standingRun } from "./changes.js";
import { commitKey } from "./links.js";
import { leadingMetric, lossAgainst } from "./model.js";
import { statusLabel } from "./status.js";

/** @import { Address } from "./address.js" */
/** @import { Change } from "./changes.js" */
/** @import { Run, Series } from "./model.js" */
/** @import { Metric } from "./types.js" */

/**
 * One metric on both sides.
 * @typedef {object} Difference
 * @property {Series} series
 * @property {Run} run Head's, or the one that holds the pair.
 * @property {Metric} metric
 * @property {number[]} values Base's and head's.
 * @property {number | null} loss
 * @property {boolean} isPaired
 * @property {number[]} [interval] Of a pair's loss.
 * @property {string[]} caveats What else differs between two runs from history.
 */

/** @typedef {{series: Series, run: Run, why: string}} Uncompared */

/** The verdicts whose figures stand for the code. */
const soundStatuses = ["PASS", "CALIBRATION_NEEDED", "REGRESSION", "RECIPE_MISMATCH"];

/**
 * A difference for each gated metric that has both values, else for the leading one.
 * @param {Series} series
 * @param {Run} run
 * @param {(metric: Metric) => (number | null | undefined)[]} valuesOf
 */
function differencesIn(series, run, valuesOf) {
  const known = series.metrics.flatMap((metric) => {
    const [base, head] = valuesOf(metric);
    if (typeof base !== "number" || typeof head !== "number") return [];
    return { series, run, metric, values: [base, head], loss: lossAgainst(metric, head, base) };
  });
  const gated = known.filter(({ metric }) => metric.gated);
  return gated.length > 0
    ? gated
    : known.filter(({ metric }) => metric === leadingMetric(series, run));
}

/**
 * @param {Series} series
 * @param {Run} run It was paired with the other side.
 * @param {boolean} isHead
 * @returns {Difference[]}
 */
function pairedDifferences(series, run, isHead) {
  const valuesOf = (/** @type {Metric} */ { baselines, values }) =>
    isHead ? [baselines[run.at], values[run.at]] : [values[run.at], baselines[run.at]];
  return differencesIn(series, run, valuesOf).map((difference) => {
    const found = run.outcome?.pair?.intervals.find(([name]) => name === difference.metric.name);
    const interval = isHead && found ? [found[1], found[2]] : undefined;
    return { ...difference, isPaired: true, interval, caveats: [] };
  });
}

/**
 * Compares head's run with the run of base that is most like it, or says why none will do.
 * @param {Series} series
 * @param {Run[]} bases
 * @param {Run} head
 * @returns {Difference[] | string}
 */
function historyDifferences(series, bases, head) {
  const same = (/** @type {"work" | "hardware"} */ part) => (/** @type {Run} */ run) =>
    series.cohorts[run.cohort][part] === series.cohorts[head.cohort][part];
  const sound = bases.filter(({ status }) => soundStatuses.includes(status));
  if (!soundStatuses.includes(head.status)) return `${statusLabel(head.status)} in head`;
  if (sound.length === 0) return `${statusLabel(standingRun(bases).status)} in base`;
  if (!sound.some(same("work"))) return "The work differs";
  const alike = sound.filter(same("work")).filter(same("hardware"));
  if (alike.length === 0) return "The hardware differs";
  const caveatsOf = (/** @type {Run} */ run) => [
    ...(run.cohort === head.cohort ? [] : ["other software"]),
    ...(run.machine === head.machine ? [] : ["another machine"]),
  ];
  const fewest = Math.min(...alike.map((run) => caveatsOf(run).length));
  const base = standingRun(alike.filter((run) => caveatsOf(run).length === fewest));
  const found = differencesIn(series, head, ({ values }) => [values[base.at], values[head.at]]);
  return found.length === 0
    ? "No metric in common"
    : found.map((difference) => ({ ...difference, isPaired: false, caveats: caveatsOf(base) }));
}

/**
 * @param {Series} series
 * @param {{change: Change, runs: Run[]}[]} sides Base and head. One may have no runs.
 * @returns {Difference[] | string}
 */
function compareSeries(series, [base, head]) {
  const pairOf = (/** @type {typeof base} */ own, /** @type {typeof base} */ other) =>
    own.runs.findLast((run) =>
      run.paired && soundStatuses.concat("INCONCLUSIVE").includes(run.status) && run.base &&
      commitKey(run.base) === commitKey(other.change.tip)
    );
  const paired = pairOf(head, base) ?? pairOf(base, head);
  const byPair = paired ? pairedDifferences(series, paired, head.runs.includes(paired)) : [];
  if (byPair.length > 0) return byPair;
  if (base.runs.length === 0) return "Only head ran it";
  if (head.runs.length === 0) return "Only base ran it";
  return historyDifferences(series, base.runs, standingRun(head.runs));
}

/**
 * A pull request takes part with the last commit at which it ran each benchmark. The differences
 * come worst first.
 * @param {Change[]} changes Base and head.
 * @param {Address} address
 */
export function compareChanges(changes, address) {
  const text = changes.map(changeText).join(" ");
  const chosen = changes.map((change) => chosenRuns(change, address, text));
  /** @type {Difference[]} */
  const differences = [];
  /** @type {Uncompared[]} */
  const uncompared = [];
  for (const series of new Set(chosen.flatMap((runs) => [...runs.keys()]))) {
    const sides = changes.map((change, side) => {
      const runs = chosen[side].get(series) ?? [];
      return { change, runs: runs.filter(({ commit }) => commit === runs.at(-1)?.commit) };
    });
    const found = compareSeries(series, sides);
    if (typeof found !== "string") differences.push(...found);
    else {uncompared.push({
        series,
        run: standingRun(sides[1].runs.length > 0 ? sides[1].runs : sides[0].runs),
        why: found,
      });}
  }
  return { differences: differences.sort((a, b) => (b.loss ?? 0) - (a.loss ?? 0)), uncompared };
}
