// The bar of filters. It is built once, so that typing in it is never interrupted.

import { adjustAddress, cleared, filterKeys, linkWith } from "./address.js";
import { byId, el } from "./dom.js";
import { formatSource } from "./format.js";
import { emptyState, labelled, optionsOf } from "./widgets.js";

/** @import { Address } from "./address.js" */
/** @import { Model } from "./model.js" */

/**
 * @param {string} key
 * @param {Iterable<string>} values
 * @param {(value: string) => string} labelOf
 */
function filterMenu(key, values, labelOf = String) {
  /** @type {[string, string][]} */
  const choices = [...new Set(values)].sort().map((value) => [value, labelOf(value)]);
  return el("select", { id: `filter-${key}`, name: key }, optionsOf([["", "All"], ...choices], ""));
}

/**
 * @param {string} key
 * @param {Record<string, string>} attributes
 */
function filterBox(key, attributes) {
  return el("input", { id: `filter-${key}`, name: key, autocomplete: "off", ...attributes });
}

/** @param {Model} model */
export function buildFilters(model) {
  const named = [...model.series, ...model.soaks];
  const sources = model.origins.map(({ source }) => source);
  const day = { type: "date", max: "9999-12-31" }; // Or the year takes six digits.
  const form = byId("filters");
  form.append(
    labelled("Search", filterBox("q", { type: "search" })),
    labelled("Lane", filterMenu("lane", named.map((names) => names.lane))),
    labelled("Family", filterMenu("family", named.map((names) => names.family))),
    labelled("Source", filterMenu("source", sources, formatSource)),
    labelled("From", filterBox("from", day)),
    labelled("To", filterBox("to", day)),
    el("a", { id: "clear-filters" }, "Clear"),
  );
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", (event) => {
    const { name, value } = /** @type {HTMLInputElement} */ (event.target);
    // These three choose benchmarks, so they lead from one benchmark's page back to the list.
    const leaves = ["q", "lane", "family"].includes(name);
    adjustAddress({
      ...cleared(leaves ? ["benchmark", "on", "metric", "run"] : []),
      [name]: value,
    });
  });
}

/** @param {Address} address */
export function showFilters(address) {
  for (const key of filterKeys) {
    const control = /** @type {HTMLInputElement | HTMLSelectElement} */ (byId(`filter-${key}`));
    if (control.value !== address[key]) control.value = address[key];
    // A link may name a lane that this page lacks. The menu then says so, and is not blank.
    if (control instanceof HTMLSelectElement && control.selectedIndex < 0) {
      control.append(...optionsOf([[address[key], address[key]]], address[key]));
    }
    control.classList.toggle("in-use", address[key] !== "");
  }
  const sought = address.view === "changes"
    ? "Commit, branch or benchmark"
    : "Benchmark, engine or device";
  byId("filter-q").setAttribute("placeholder", `${sought}  ( / )`);
  const clear = byId("clear-filters");
  clear.setAttribute("href", linkWith(cleared(filterKeys)));
  clear.hidden = filterKeys.every((key) => !address[key]);
}

export function nothingMatches() {
  const clear = el("a", { href: linkWith(cleared(filterKeys)) }, "Clear the filters");
  return emptyState("No run matches these filters", clear, " to see everything.");
}
