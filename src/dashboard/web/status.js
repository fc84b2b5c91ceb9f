// Verdicts. Each has a sign and words, so that colour is never the only signal.

import { el } from "./dom.js";

/** @typedef {"failing" | "unfit" | "uncalibrated" | "passing"} VerdictState */
/** @typedef {VerdictState | "unmerged"} State Of a benchmark, which main may not have run. */

/**
 * The worst first.
 * @type {State[]}
 */
export const states = ["failing", "unfit", "uncalibrated", "passing", "unmerged"];

/** @type {Record<State, string>} */
const stateSigns = { failing: "✕", unfit: "!", uncalibrated: "○", passing: "✓", unmerged: "–" };

/** @type {Record<State, string>} */
export const stateWords = {
  failing: "failing",
  unfit: "to try again",
  uncalibrated: "without a baseline",
  passing: "passing",
  unmerged: "not run on main",
};

/** @type {Map<string, [label: string, state: VerdictState]>} */
const verdicts = new Map([
  ["PASS", ["Pass", "passing"]],
  ["CALIBRATION_NEEDED", ["Calibration needed", "uncalibrated"]],
  ["REGRESSION", ["Regression", "failing"]],
  ["WRONG_OUTPUT", ["Wrong output", "failing"]],
  ["RECIPE_MISMATCH", ["Recipe mismatch", "failing"]],
  ["INFRA_ERROR", ["Infra error", "failing"]],
  ["MACHINE_DEGRADED", ["Machine degraded", "unfit"]],
  ["INCONCLUSIVE", ["Inconclusive", "unfit"]],
  ["STABLE", ["Stable", "passing"]],
  ["UNSTABLE", ["Unstable", "failing"]],
  ["TOO_SHORT", ["Too short", "uncalibrated"]],
]);

/**
 * A verdict that this release does not know is never shown as a pass.
 * @param {string} status
 * @returns {VerdictState}
 */
export function stateOf(status) {
  return verdicts.get(status)?.[1] ?? "failing";
}

/** @param {string} status */
export function statusLabel(status) {
  return verdicts.get(status)?.[0] ?? (status || "No verdict");
}

/**
 * The states that occur, the worst first.
 * @param {{state: State}[]} benchmarks
 */
export function tally(benchmarks) {
  return states
    .map((state) => ({ state, count: benchmarks.filter((one) => one.state === state).length }))
    .filter(({ count }) => count > 0);
}

/** @param {State} state */
export function stateSign(state) {
  return el("span", { class: `sign ${state}`, "aria-hidden": "true" }, stateSigns[state]);
}

/**
 * @param {State} state
 * @param {string} label
 */
export function stateBadge(state, label) {
  return el("span", { class: `badge ${state}` }, stateSign(state), label);
}

/** @param {string} status */
export function statusBadge(status) {
  return stateBadge(stateOf(status), statusLabel(status));
}
