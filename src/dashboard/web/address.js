// All that the reader has chosen lives in the URL's fragment, so any view can be sent as a link.

/** @import { Run, Series } from "./model.js" */

export const filterKeys = /** @type {const} */ (["q", "lane", "family", "source", "from", "to"]);
const viewKeys = /** @type {const} */ ([
  "view",
  "benchmark",
  "on",
  "metric",
  "run",
  "soak",
  "change",
  "base",
  "head",
]);
const lastingKeys = /** @type {const} */ (["a", "b", "price_a", "price_b", "theme"]);
const addressKeys = [...viewKeys, ...filterKeys, ...lastingKeys];

/**
 * What is not chosen is empty.
 * @typedef {Record<typeof addressKeys[number], string>} Address
 */

/**
 * @param {readonly string[]} keys
 * @returns {Partial<Address>}
 */
export function cleared(keys) {
  return Object.fromEntries(keys.map((key) => [key, ""]));
}

/**
 * Whether it is a day of the calendar, as YYYY-MM-DD. Date alone takes "2026" and "2026-02-31".
 * @param {string | null} text
 */
function isDay(text) {
  return new Date(`${text}T00:00:00Z`).toJSON()?.slice(0, 10) === text;
}

export function currentAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  ["from", "to"].filter((key) => !isDay(given.get(key))).forEach((key) => given.delete(key));
  const entries = addressKeys.map((key) => [key, given.get(key) ?? ""]);
  return /** @type {Address} */ (Object.fromEntries(entries));
}

/** @param {Partial<Address>} changes */
export function linkWith(changes) {
  const chosen = Object.entries({ ...currentAddress(), ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(chosen)}`;
}

/**
 * A link to another view, under the same filters.
 * @param {Partial<Address>} view
 */
export function linkToView(view) {
  return linkWith({ ...cleared(viewKeys), ...view });
}

/**
 * Changes the address without a step for the Back button, as typing should.
 * @param {Partial<Address>} changes
 */
export function adjustAddress(changes) {
  location.replace(linkWith(changes));
}

/**
 * Names a run by its time, which holds when the page is written again with more records.
 * @param {Series} series
 * @param {Run} run
 */
export function runKey(series, run) {
  let earlier = 0;
  while (series.runs[run.at - earlier - 1]?.time === run.time) earlier += 1;
  return earlier === 0 ? String(run.time) : `${run.time}.${earlier}`;
}

/**
 * @param {Series} series
 * @param {string} key
 * @returns {Run | undefined}
 */
export function runWithKey(series, key) {
  const [time, earlier = 0] = key.split(".");
  const first = series.runs.find((run) => String(run.time) === time);
  return first && series.runs[first.at + Number(earlier)];
}

/**
 * @param {Series} series
 * @param {Run} [run]
 */
export function linkToSeries(series, run, metric = "") {
  const chosen = run ? runKey(series, run) : "";
  return linkToView({ benchmark: series.id, on: series.place, metric, run: chosen });
}
