// The pieces that every view is made of.

import { el } from "./dom.js";

/** @import { Attributes, Child } from "./dom.js" */

/** @param {(Child | Child[])[]} children */
export function quiet(...children) {
  return el("span", { class: "quiet" }, ...children);
}

/** @param {(Child | Child[])[]} children */
export function remark(...children) {
  return el("p", { class: "remark" }, ...children);
}

/**
 * Sets short facts in a row, with dots between.
 * @param {Child[]} facts
 */
export function factLine(...facts) {
  return el("div", { class: "fact-line" }, facts.map((fact) => fact && el("span", {}, fact)));
}

/** @param {[label: string, value: Child][]} pairs Those without a value are left out. */
export function factList(pairs) {
  return el(
    "dl",
    { class: "facts" },
    pairs.flatMap(([label, value]) => value ? [el("dt", {}, label), el("dd", {}, value)] : []),
  );
}

/**
 * @param {string} title
 * @param {Child} aside Stands beside the title.
 * @param {(Child | Child[])[]} children
 */
export function panel(title, aside, ...children) {
  const heading = el("header", {}, el("h2", {}, title), aside && quiet(aside));
  return el("section", { class: "panel", "aria-label": title }, heading, ...children);
}

/**
 * @param {string} title
 * @param {(Child | Child[])[]} advice
 */
export function emptyState(title, ...advice) {
  return el("div", { class: "empty" }, el("h1", {}, title), el("p", {}, ...advice));
}

/** @param {([label: string, value: Child, note?: Child] | false)[]} figures */
export function figureRow(figures) {
  return el(
    "dl",
    { class: "figures" },
    figures.filter((figure) => figure !== false).map(([label, value, note]) =>
      el("div", {}, el("dt", {}, label), el("dd", {}, value, note && el("small", {}, note)))
    ),
  );
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function labelled(label, control) {
  return el("label", { class: "field" }, el("span", {}, label), control);
}

/**
 * @param {[value: string, label: string][]} choices
 * @param {string} chosen
 */
export function optionsOf(choices, chosen) {
  return choices.map(([value, label]) =>
    el("option", { value, selected: value === chosen }, label)
  );
}

/**
 * @template Row
 * @typedef {object} TableColumn
 * @property {string} title
 * @property {(row: Row) => Child | Child[]} cell
 * @property {string} [kind] Classes: `number` aligns right, and a narrow window drops `extra`.
 */

/**
 * A table that shows `pageSize` rows at first, and as many again at each press of its button.
 * @template Row
 * @param {TableColumn<Row>[]} columns
 * @param {Row[]} rows
 * @param {{pageSize?: number, attributesOf?: (row: Row) => Attributes}} options
 */
export function dataTable(columns, rows, { pageSize = 250, attributesOf = () => ({}) } = {}) {
  const body = el("tbody");
  const more = el("button", { class: "more", type: "button", click: addPage });
  function addPage() {
    for (const row of rows.slice(body.rows.length, body.rows.length + pageSize)) {
      const cells = columns.map((column) => el("td", { class: column.kind }, column.cell(row)));
      body.append(el("tr", attributesOf(row), cells));
    }
    const left = rows.length - body.rows.length;
    more.textContent = `Show more (${left.toLocaleString("en-US")} left)`;
    more.hidden = left === 0;
  }
  addPage();
  const titles = columns.map(({ title, kind }) => el("th", { scope: "col", class: kind }, title));
  const table = el("table", {}, el("thead", {}, el("tr", {}, titles)), body);
  return el("div", {}, el("div", { class: "scrolls" }, table), more);
}

/**
 * @param {string} summary
 * @param {Child[]} children
 */
export function folded(summary, children, open = false) {
  return el(
    "details",
    { open },
    el("summary", {}, summary),
    el("div", { class: "unfolded" }, children),
  );
}
