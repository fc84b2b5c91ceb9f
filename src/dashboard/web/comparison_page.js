// Any two commits or pull requests, side by side.

import { adjustAddress, linkWith } from "./address.js";
import { seriesName } from "./benchmark_table.js";
import { allChanges, changeName, findChange } from "./changes.js";
import { compareChanges } from "./comparison.js";
import { el } from "./dom.js";
import { counted, formatLoss, formatQuantity } from "./format.js";
import { commitLink, originLink } from "./links.js";
import { dataTable, factLine, labelled, optionsOf, panel, remark } from "./widgets.js";

/** @import { Address } from "./address.js" */
/** @import { Difference, Uncompared } from "./comparison.js" */
/** @import { Model } from "./model.js" */

/** The least that half a bar stands for, so that noise looks like noise. */
const leastBarLoss = 0.1;

/**
 * @param {Model} model
 * @param {"base" | "head"} side
 * @param {Address} address
 */
function sidePicker(model, side, address) {
  const chosen = findChange(model, address[side]);
  /** @type {[string, string][]} */
  const choices = allChanges(model).filter((change) => change.isListed || change === chosen)
    .map((change) => [change.key, `${changeName(change)} ${change.tip.subject.slice(0, 72)}`]);
  const input = (/** @type {Event} */ event) =>
    adjustAddress({ [side]: /** @type {HTMLSelectElement} */ (event.target).value });
  const menu = el(
    "select",
    { id: side, input },
    optionsOf([["", "Choose…"], ...choices], chosen?.key ?? ""),
  );
  return el(
    "div",
    { class: "picker" },
    labelled(side === "base" ? "Base" : "Head", menu),
    chosen
      ? factLine(chosen.pr && chosen.newest && originLink(chosen.newest), commitLink(chosen.tip))
      : address[side] &&
        el("p", { role: "alert" }, `This page has no change ${address[side]}, or several.`),
  );
}

/** @param {Difference} difference */
function evidenceCell({ run, isPaired, interval, caveats }) {
  if (!isPaired) return ["History only", factLine(...caveats)];
  return [
    el("strong", {}, counted(run.outcome?.pair?.count ?? 0, "pair")),
    factLine(interval?.map(formatLoss).join(" to ")),
  ];
}

/** @param {Difference[]} differences */
function differencesPanel(differences) {
  const widest = Math.max(leastBarLoss, ...differences.map(({ loss }) => Math.abs(loss ?? 0)));
  const lossCell = (/** @type {Difference} */ { loss }) => {
    const length = 50 * Math.abs(loss ?? 0) / widest;
    const isGain = (loss ?? 0) < 0;
    const style = `width: ${length}%; margin-left: ${isGain ? 50 - length : 50}%`;
    const bar = el("span", { class: isGain ? "passing" : "failing", style });
    return [
      el("span", { class: "meter centred", "aria-hidden": "true" }, bar),
      el("strong", { class: "loss" }, formatLoss(loss)),
    ];
  };
  const valuesCell = (/** @type {Difference} */ { metric, values }) => [
    values.map((value) => formatQuantity(value, metric.unit)).join(" → "),
    factLine(metric.name),
  ];
  return panel(
    "Differences",
    "head against base, the worst first",
    differences.some(({ isPaired }) => !isPaired) && remark(
      "“History only” compares two separate runs, so the machine's own drift is in the figure. ",
      [el("code", {}, "perflane ab BASE HEAD"), " measures pairs."],
    ),
    dataTable(
      [
        { title: "Benchmark", cell: ({ series, run }) => seriesName(series, run), kind: "name" },
        { title: "Lane", cell: ({ series }) => series.lane },
        { title: "Base → head", cell: valuesCell, kind: "number" },
        { title: "Change", cell: lossCell, kind: "number change" },
        { title: "Evidence", cell: evidenceCell, kind: "evidence" },
      ],
      differences,
      { attributesOf: () => ({ class: "stacks" }) },
    ),
  );
}

/** @param {Uncompared[]} uncompared */
function uncomparedPanel(uncompared) {
  return panel(
    "Not compared",
    counted(uncompared.length, "benchmark"),
    dataTable(
      [
        { title: "Benchmark", cell: ({ series, run }) => seriesName(series, run), kind: "name" },
        { title: "Lane", cell: ({ series }) => series.lane },
        { title: "Why", cell: ({ why }) => why },
      ],
      uncompared,
      { pageSize: 10, attributesOf: () => ({ class: "stacks" }) },
    ),
  );
}

/**
 * @param {Model} model
 * @param {Address} address
 */
export function comparisonView(model, address) {
  const [base, head] = [address.base, address.head].map((key) => findChange(model, key));
  const pickers = el(
    "div",
    { class: "panel" },
    el(
      "div",
      { class: "pair" },
      sidePicker(model, "base", address),
      sidePicker(model, "head", address),
    ),
  );
  if (!base || !head) return [el("h1", {}, "Compare two commits or pull requests"), pickers];
  const { differences, uncompared } = compareChanges([base, head], address);
  const paired = differences.filter(({ isPaired }) => isPaired).length;
  return [
    el(
      "header",
      { class: "title" },
      el("h1", {}, `${changeName(head)} against ${changeName(base)}`),
      factLine(
        `${counted(paired, "metric")} from pairs`,
        `${differences.length - paired} from history only`,
        el("a", { id: "swap", href: linkWith({ base: head.key, head: base.key }) }, "Swap"),
      ),
    ),
    pickers,
    differences.length > 0
      ? differencesPanel(differences)
      : remark("These two have run no benchmark with the same work on the same hardware."),
    uncompared.length > 0 && uncomparedPanel(uncompared),
  ];
}
