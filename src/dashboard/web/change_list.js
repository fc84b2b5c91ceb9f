// The commits and pull requests that were measured, the latest first.

import { changePage, verdictBadge } from "./change_page.js";
import { allChanges, chosenRuns, resultsOf } from "./changes.js";
import { el } from "./dom.js";
import { nothingMatches } from "./filters.js";
import { absent, counted, formatLoss, formatSource, formatTime } from "./format.js";
import { hashLink, linkToChange, originLink } from "./links.js";
import { dataTable, emptyState, factLine, panel, quiet } from "./widgets.js";

/** @import { Address } from "./address.js" */
/** @import { Change, Result } from "./changes.js" */
/** @import { Model } from "./model.js" */

/** @param {Change} change */
function changeCell({ key, pr, tip, newest }) {
  const name = pr && newest ? originLink(newest) : hashLink(tip);
  const subject = tip.subject && el("a", { href: linkToChange(key) }, tip.subject);
  return [
    subject || name,
    factLine(subject && name, !pr && newest && formatSource(newest.source), newest?.branch),
  ];
}

/** @param {Result[]} results The largest first. */
function largestCell(results) {
  if (results.length === 0) return quiet(absent);
  const [{ series, loss }] = results;
  return [
    formatLoss(loss),
    factLine(series.id, results.length > 1 && `${results.length - 1} more`),
  ];
}

/**
 * @param {Model} model
 * @param {Address} address
 */
export function changesView(model, address) {
  if (address.change) return changePage(model, address);
  const listed = allChanges(model).filter(({ isListed }) => isListed);
  if (listed.length === 0) {
    return [
      emptyState("No changes yet", "No run names its commit. Run perflane in a git checkout."),
    ];
  }
  const changes = listed.filter((change) => chosenRuns(change, address).size > 0);
  if (changes.length === 0) return [nothingMatches()];
  const results = (/** @type {Change} */ change) => resultsOf(change, address);
  const regressions = (/** @type {Change} */ change) =>
    results(change).failures.filter(({ run, loss }) =>
      run.status === "REGRESSION" && (loss ?? 0) > 0
    );
  return [
    el("h1", {}, "Commits and pull requests"),
    panel(
      "Recent changes",
      counted(changes.length, "change"),
      dataTable(
        [
          { title: "Verdict", cell: (change) => verdictBadge(results(change).all) },
          { title: "Change", cell: changeCell, kind: "name" },
          {
            title: "Largest regression",
            cell: (change) => largestCell(regressions(change)),
            kind: "extra",
          },
          {
            title: "Largest gain",
            cell: (change) => largestCell(results(change).gains),
            kind: "extra",
          },
          {
            title: "Last run (UTC)",
            cell: ({ newest }) => formatTime(newest?.time),
            kind: "number",
          },
        ],
        changes,
        { pageSize: 25, attributesOf: () => ({ class: "stacks" }) },
      ),
    ),
  ];
}
