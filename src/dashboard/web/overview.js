// The first view: each lane's state, and what needs someone.

import { linkToSeries, linkToView, linkWith } from "./address.js";
import { benchmarkTable, seriesName } from "./benchmark_table.js";
import { el } from "./dom.js";
import { nothingMatches } from "./filters.js";
import {
  counted,
  formatDay,
  formatEngine,
  formatSpan,
  formatTime,
  secondsPerDay,
} from "./format.js";
import { commitLink, originLink } from "./links.js";
import { lossWords, reasonOf } from "./run_facts.js";
import { chosenLatest, chosenSoaks, failingSince } from "./selection.js";
import { newestSoaks, soakKey } from "./soak.js";
import { stateBadge, stateSign, stateWords, statusBadge, tally } from "./status.js";
import { dataTable, emptyState, factLine, panel, quiet, remark } from "./widgets.js";

/** @import { Address } from "./address.js" */
/** @import { Model } from "./model.js" */
/** @import { Latest } from "./selection.js" */
/** @import { Soak } from "./types.js" */

const silentLaneSeconds = 3 * secondsPerDay;

/** @param {Latest[]} benchmarks */
function headline(benchmarks) {
  const [{ state, count }] = tally(benchmarks);
  const share = `${count.toLocaleString("en-US")} of ${counted(benchmarks.length, "benchmark")}`;
  return el("h1", {}, stateSign(state), `${share} ${stateWords[state]}`);
}

/**
 * @param {string} lane
 * @param {Latest[]} benchmarks
 * @param {Model} model
 * @param {Address} address
 */
function laneCard(lane, benchmarks, model, address) {
  const counts = tally(benchmarks);
  const words = counts.map(({ state, count }) => `${count} ${stateWords[state]}`);
  const ofMain = benchmarks.filter(({ state }) => state !== "unmerged");
  const times = (ofMain.length > 0 ? ofMain : benchmarks).flatMap(({ current }) =>
    current.time ?? []
  );
  const newest = times.length > 0 ? times.reduce((a, b) => Math.max(a, b)) : null;
  const silence = newest === null || address.to ? 0 : model.written - newest;
  const href = linkWith({ lane: address.lane === lane ? "" : lane });
  return el(
    "a",
    { class: "lane", id: `lane-${lane}`, href, "aria-current": address.lane === lane },
    el("header", {}, el("h2", {}, lane), stateBadge(counts[0].state, words[0])),
    quiet(
      [...new Set(benchmarks.map(({ series }) => series.device))].filter((device) =>
        device !== lane
      )
        .join(", "),
    ),
    el(
      "div",
      { class: "tally", "aria-hidden": "true" },
      counts.map(({ state, count }) => el("span", { class: state, style: `flex-grow: ${count}` })),
    ),
    words.length > 1 && factLine(...words),
    silence > silentLaneSeconds
      ? stateBadge("unfit", `No run for ${formatSpan(silence)}`)
      : quiet(`Last run ${formatTime(newest)}`),
  );
}

/** @param {Latest} latest */
function troubleCell({ series, current, metric }) {
  const reason = reasonOf(series, current);
  return lossWords(current, metric) ?? el("div", { class: "clamped", title: reason }, reason);
}

/**
 * The commit that a bisection found, else the first that failed.
 * @param {Latest} latest
 */
function sinceCell(latest) {
  const first = failingSince(latest);
  const bisected = latest.line.findLast((run) => run.at >= first.at && run.slowCommits);
  const day = el("a", { href: linkToSeries(latest.series, first) }, formatDay(first.time));
  return [
    ...(bisected?.slowCommits ?? [first]).map((commit) => el("div", {}, commitLink(commit))),
    factLine(day, bisected ? "found by bisection" : originLink(first)),
  ];
}

/** @param {Latest[]} benchmarks */
function attentionPanel(benchmarks) {
  const troubled = benchmarks.filter(({ state }) => state === "failing" || state === "unfit");
  return troubled.length > 0 && panel(
    "Needs attention",
    counted(troubled.length, "benchmark"),
    dataTable(
      [
        { title: "Verdict", cell: ({ current }) => statusBadge(current.status) },
        { title: "Benchmark", cell: ({ series }) => seriesName(series), kind: "name" },
        { title: "Lane", cell: ({ series }) => series.lane },
        { title: "What happened", cell: troubleCell, kind: "prose" },
        { title: "Since", cell: sinceCell, kind: "origin" },
      ],
      troubled,
      { pageSize: 10, attributesOf: () => ({ class: "stacks" }) },
    ),
  );
}

/** @param {Soak[]} soaks */
function unstablePanel(soaks) {
  const unstable = newestSoaks(soaks).filter((soak) => soak.verdict === "UNSTABLE");
  const name = (/** @type {Soak} */ soak) => [
    el("a", { href: linkToView({ view: "soak", soak: soakKey(soak) }) }, soak.id),
    factLine(formatEngine(soak.engine, soak.weights)),
  ];
  return unstable.length > 0 && panel(
    "Unstable under soak",
    counted(unstable.length, "benchmark"),
    dataTable(
      [
        { title: "Verdict", cell: (soak) => statusBadge(soak.verdict) },
        { title: "Benchmark", cell: name, kind: "name" },
        { title: "Lane", cell: (soak) => soak.lane },
        { title: "Finding", cell: (soak) => soak.findings[0]?.text, kind: "prose" },
        { title: "Soaked", cell: (soak) => formatDay(soak.time), kind: "whole" },
      ],
      unstable,
      { pageSize: 5, attributesOf: () => ({ class: "stacks" }) },
    ),
  );
}

/**
 * @param {Model} model
 * @param {Address} address
 */
export function overviewView(model, address) {
  if (model.series.length === 0) {
    const soaks = el("a", { href: linkToView({ view: "soak" }) }, " See the soaks.");
    return [emptyState(
      "No runs yet",
      ["Measure this machine with ", el("code", {}, "perflane run"), ", then write this page "],
      ["again with ", el("code", {}, "perflane report"), ".", model.soaks.length > 0 && soaks],
    )];
  }
  const benchmarks = chosenLatest(model, address);
  if (benchmarks.length === 0) return [nothingMatches()];
  const lanes = [...new Set(benchmarks.map(({ series }) => series.lane))].sort();
  const inLane = (/** @type {string} */ lane) => benchmarks.filter((s) => s.series.lane === lane);
  return [
    headline(benchmarks),
    el(
      "div",
      { class: "lanes" },
      lanes.map((lane) => laneCard(lane, inLane(lane), model, address)),
    ),
    attentionPanel(benchmarks),
    unstablePanel(chosenSoaks(model, address)),
    benchmarkTable(benchmarks),
    model.best_batches.length > 0 &&
    panel("Best batches", "Newest runs of every lane", ...model.best_batches.map((s) => remark(s))),
  ];
}
