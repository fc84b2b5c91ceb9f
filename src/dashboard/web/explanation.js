// What accounts for a regression: its commits, and its kernels as a chart of bars. The bars are
// plain elements, so that a kernel's long name can wrap and be copied.

import { el } from "./dom.js";
import { counted, formatLoss, formatPercent, formatQuantity } from "./format.js";
import { commitLink } from "./links.js";
import { factLine, panel, remark } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { Run } from "./model.js" */
/** @import { Explanation } from "./types.js" */

/** @typedef {{label: Child[], loss: number, isRest?: boolean}} Bar */

/** @param {number} seconds */
function signedTime(seconds) {
  return `${seconds < 0 ? "-" : "+"}${formatQuantity(Math.abs(seconds), "s")}`;
}

/**
 * @param {number} base
 * @param {number} loss
 */
function fromAndTo(base, loss) {
  return `${formatQuantity(base, "s")} → ${formatQuantity(Math.max(0, base + loss), "s")}`;
}

/**
 * Together they make the whole difference.
 * @param {Explanation} explained
 * @returns {Bar[]}
 */
function barsOf({ causes, unlisted, unlisted_s, unexplained_s }) {
  const named = causes.map(({ kind, name, change, base_s, loss_s }) => ({
    label: [
      kind === "host_wait" ? name : el("code", {}, name),
      factLine(change, fromAndTo(base_s, loss_s)),
    ],
    loss: loss_s,
  }));
  const more = { label: [counted(unlisted, "more cause")], loss: unlisted_s, isRest: true };
  const unexplained = { label: ["Unexplained"], loss: unexplained_s, isRest: true };
  return [...named, ...(unlisted > 0 ? [more] : []), unexplained];
}

/** @param {Explanation} explained */
function differenceChart(explained) {
  const { tool, base_s, loss_s, causes } = explained;
  const bars = barsOf(explained);
  const least = Math.min(0, ...bars.map(({ loss }) => loss));
  const range = Math.max(0, ...bars.map(({ loss }) => loss)) - least || 1;
  const percent = (/** @type {number} */ seconds) => `${100 * seconds / range}%`;
  const row = (/** @type {Bar} */ { label, loss, isRest }) => {
    const bar = el("span", {
      class: isRest ? "unmerged" : loss > 0 ? "failing" : "passing",
      style: `margin-left: ${percent(Math.min(0, loss) - least)}; width: ${
        percent(Math.abs(loss))
      }`,
    });
    const share = loss_s > 0 &&
      formatPercent(loss / loss_s, 0).replace(/^-0%/, "0%");
    return el(
      "li",
      {},
      el("div", {}, label),
      el("div", { class: "bar", style: `--zero: ${percent(-least)}`, "aria-hidden": "true" }, bar),
      el("span", { class: "number" }, signedTime(loss)),
      el("strong", { class: "number" }, share),
    );
  };
  return [
    remark(
      `A sample, profiled with ${tool === "cupti" ? "CUPTI" : tool}: ${
        fromAndTo(base_s, loss_s)
      } (${signedTime(loss_s)}). `,
      causes.length === 0 && "Nothing differs by more than the noise. ",
      loss_s > 0 && "Percentages are shares of that loss.",
    ),
    el("ol", { class: "difference", "aria-label": "Difference in time" }, bars.map(row)),
  ];
}

/**
 * The chart and its timelines, or why there is none. Empty if nobody tried to explain the run.
 * @param {Run} run
 */
export function explanationParts({ outcome }) {
  const explained = outcome?.explanation;
  if (!explained) return [];
  if ("obstacle" in explained) return [remark(`It was not explained: ${explained.obstacle}.`)];
  const timelines = outcome.timelines?.map((path) => el("div", {}, el("code", {}, path)));
  return [
    ...differenceChart(explained),
    ...(timelines
      ? [
        el(
          "div",
          { class: "remark" },
          "Timelines for Perfetto, on the machine that measured:",
          timelines,
        ),
      ]
      : []),
  ];
}

/** @param {Run} run */
export function slowCommitLines({ slowCommits = [] }) {
  return slowCommits.map((step) =>
    el(
      "p",
      { class: "slow-commit" },
      `Bisection: ${formatLoss(step.loss)} at `,
      commitLink(step),
      step.untested.length > 0 &&
        factLine(
          `It may also be at ${
            counted(step.untested.length, "commit")
          } before it that could not be measured.`,
        ),
    )
  );
}

/** @param {Run} run */
export function explanationPanel(run) {
  const parts = [...slowCommitLines(run), ...explanationParts(run)];
  return parts.length > 0 && panel("Cause", "of this regression", parts);
}
