// Shows the view that the address names, and again whenever it changes.

import { adjustAddress, currentAddress, linkToView } from "./address.js";
import { benchmarkView } from "./benchmark.js";
import { changesView } from "./change_list.js";
import { drawCharts } from "./charts.js";
import { comparisonView } from "./comparison_page.js";
import { byId, el } from "./dom.js";
import { buildFilters, showFilters } from "./filters.js";
import { counted, formatTime } from "./format.js";
import { unpackModel } from "./model.js";
import { overviewView } from "./overview.js";
import { platformsView } from "./platforms.js";
import { soakView } from "./soak.js";
import { quiet } from "./widgets.js";

/** @import { Address } from "./address.js" */

const pageModel = unpackModel(JSON.parse(byId("data").textContent));
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const pageViews = [
  { name: "", title: "Benchmarks", show: overviewView },
  { name: "changes", title: "Changes", show: changesView },
  { name: "compare", title: "Compare", show: comparisonView },
  { name: "platforms", title: "Platforms", show: platformsView },
  { name: "soak", title: "Soak", show: soakView },
];
let shownPlace = "";

/**
 * @param {string} chosen The name of the view.
 * @param {boolean} isDark
 */
function showMasthead(chosen, isDark) {
  const tabs = pageViews.map(({ name, title }) =>
    el("a", {
      id: `tab-${title}`,
      href: linkToView({ view: name }),
      "aria-current": name === chosen && "page",
    }, title)
  );
  const runs = pageModel.series.reduce((sum, series) => sum + series.runs.length, 0);
  const click = () => adjustAddress({ theme: isDark ? "light" : "dark" });
  byId("masthead").replaceChildren(
    el("span", { class: "wordmark" }, "perflane"),
    el("nav", { "aria-label": "Views" }, tabs),
    quiet(`${counted(runs, "run")}, as of ${formatTime(pageModel.written)} UTC`),
    el("button", { id: "theme", type: "button", click }, isDark ? "Light" : "Dark"),
  );
}

/**
 * Runs `replace`, and gives the keyboard's focus and caret to the new element of the same id.
 * @param {() => void} replace
 */
function keepingFocus(replace) {
  const before = document.activeElement;
  const caret = before instanceof HTMLInputElement ? before.selectionStart : null;
  replace();
  const after = before?.isConnected ? null : document.getElementById(before?.id ?? "");
  after?.focus({ preventScroll: true });
  if (after instanceof HTMLInputElement) after.setSelectionRange(caret, caret);
}

/** @param {Address} address */
function showView(address) {
  const isDark = address.theme === "dark" || (address.theme !== "light" && systemIsDark.matches);
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  const view = pageViews.find(({ name }) => name === address.view) ?? pageViews[0];
  const benchmark = view === pageViews[0] ? address.benchmark : "";
  document.title = `${benchmark || address.change.slice(0, 12) || view.title} · perflane`;
  showMasthead(view.name, isDark);
  showFilters(address);
  byId("filters").hidden = view.name === "platforms" ||
    pageModel.series.length + pageModel.soaks.length === 0;
  const parts = (benchmark ? benchmarkView : view.show)(pageModel, address);
  byId("view").replaceChildren(el("div", { class: "stack" }, parts));
  drawCharts();
}

function refresh() {
  const address = currentAddress();
  keepingFocus(() => showView(address));
  const place = [address.view, address.benchmark, address.on, address.soak, address.change].join(
    "\n",
  );
  if (shownPlace !== "" && place !== shownPlace) {
    scrollTo(0, 0);
    if (document.activeElement === document.body) byId("view").focus({ preventScroll: true });
  }
  shownPlace = place;
  // Says that the page has caught up with the address, for tests and screenshots.
  document.body.dataset.shown = location.hash;
}

buildFilters(pageModel);
byId("colophon").append(
  `perflane ${pageModel.version}. Charts by Chart.js, under the MIT licence.`,
);
addEventListener("hashchange", refresh);
systemIsDark.addEventListener("change", refresh);
addEventListener("keydown", (event) => {
  if (event.key === "/" && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    byId("filter-q").focus();
  }
});
refresh();
