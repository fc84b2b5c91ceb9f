// What has happened to a benchmark: shifts, new cohorts, and baselines that someone set.

import { linkToSeries } from "./address.js";
import { el } from "./dom.js";
import { formatCommit, formatLoss, formatQuantity, formatTime } from "./format.js";
import { commitLink, linkToComparison } from "./links.js";
import { lossAgainst } from "./model.js";
import { factLine, panel, remark } from "./widgets.js";

/** @import { Child } from "./dom.js" */
/** @import { Run, Series } from "./model.js" */
/** @import { Metric } from "./types.js" */
/** @typedef {{at: number, title: string, lines: (Child | Child[])[]}} Happening */

/**
 * @param {Series} series
 * @param {Metric} metric
 * @returns {Happening[]}
 */
function shiftEvents(series, metric) {
  return metric.shifts.map(({ at, previous, before, after }) => {
    const [old, young] = [series.runs[previous], series.runs[at]];
    const hashes = `${formatCommit(old.commit)}..${formatCommit(young.commit)}`;
    const range = old.commit === young.commit
      ? ["The commit did not change, so look at the machine or at uncommitted work."]
      : ["Look in ", el("a", { href: linkToComparison(old, young) }, hashes), "."];
    return {
      at,
      title: `${metric.name} shifted: ${formatLoss(lossAgainst(metric, after, before))}`,
      lines: [[
        `From ${formatQuantity(before, metric.unit)} to ${formatQuantity(after, metric.unit)}. `,
        ...(old.commit && young.commit ? range : []),
      ]],
    };
  });
}

/**
 * @param {Series} series
 * @returns {Happening[]}
 */
function baselineEvents(series) {
  return Object.keys(series.details).map(Number).flatMap((at) => {
    const [detail, previous] = [series.details[at], series.runs[at - 1]];
    // A batch's records follow one another, and only its first is news.
    const continues = previous?.anchor && previous.cohort === series.runs[at].cohort &&
      (series.runs[at].time ?? 0) - (previous.time ?? 0) <= 1;
    if (!detail || !series.runs[at].anchor || continues) return [];
    const title = detail.accepted ? "Shift accepted" : "Baseline seeded";
    return { at, title, lines: [detail.reason] };
  });
}

/**
 * @param {Series} series
 * @param {Run[]} runs
 * @param {Metric | undefined} metric
 */
export function eventsPanel(series, runs, metric) {
  const happenings = [
    ...baselineEvents(series),
    ...series.changes.map(({ at, why }) => ({ at, title: "New cohort", lines: why })),
    ...(metric ? shiftEvents(series, metric) : []),
  ].filter(({ at }) => at >= runs[0].at && at <= runs[runs.length - 1].at)
    .sort((a, b) => b.at - a.at);
  const items = happenings.map(({ at, title, lines }) => {
    const run = series.runs[at];
    return el(
      "li",
      {},
      el("a", { href: linkToSeries(series, run, metric?.name) }, title),
      factLine(formatTime(run.time), run.commit && commitLink(run)),
      lines.map((line) => el("p", {}, line)),
    );
  });
  return panel(
    "History",
    "shifts, cohorts and baselines",
    items.length > 0
      ? el("ol", { class: "events" }, items)
      : remark("No lasting shift, and no change of cohort, in these runs."),
  );
}
