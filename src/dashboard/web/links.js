// Links for commits and pull requests: to their pages here, and to their repository.

import { linkToView } from "./address.js";
import { el } from "./dom.js";
import { formatCommit, formatOrigin } from "./format.js";
import { quiet } from "./widgets.js";

/** @import { Attributes } from "./dom.js" */
/** @import { Commit, Origin } from "./types.js" */

/**
 * Names a commit in an address. Uncommitted work is a change of its own.
 * @param {Commit} commit
 */
export function commitKey({ commit, dirty }) {
  return dirty ? `${commit}-dirty` : commit;
}

/** @param {string} number */
export function pullRequestKey(number) {
  return `pr-${number}`;
}

/** @param {string} change Its key. */
export function linkToChange(change) {
  return linkToView({ view: "changes", change });
}

/**
 * @param {Commit} base
 * @param {Commit} head
 */
export function linkToComparison(base, head) {
  return linkToView({ view: "compare", base: commitKey(base), head: commitKey(head) });
}

/**
 * Only a web address becomes a link: one such as "javascript:" gives nothing.
 * @param {string} url
 * @param {string} text
 * @param {Attributes} attributes
 */
export function webLink(url, text, attributes = {}) {
  return /^https?:\/\//i.test(url)
    ? el("a", { href: url, rel: "noreferrer", ...attributes }, text)
    : null;
}

/**
 * @param {string} repository
 * @param {string} path
 */
function repositoryLink(repository, path) {
  const title = "Open in the repository";
  const attributes = { class: "outward", title, "aria-label": title };
  return webLink(`${repository.replace(/\/+$/, "")}/${path}`, "↗", attributes);
}

/**
 * A commit's hash, which leads to its page, and an arrow that leads to its repository.
 * @param {Commit} origin
 */
export function hashLink(origin, shown = formatCommit(origin.commit)) {
  const { commit, subject, repository, dirty } = origin;
  if (!commit) return quiet(shown);
  const href = linkToChange(commitKey(origin));
  return el(
    "span",
    { class: "hash" },
    el("a", { href, title: subject || commit }, el("code", {}, shown)),
    /^[0-9a-f]{7,}$/i.test(commit) && repositoryLink(repository, `commit/${commit}`),
    dirty && quiet(" + uncommitted changes"),
  );
}

/**
 * As `hashLink`, with the subject.
 * @param {Commit} origin
 * @param {string} [shown]
 */
export function commitLink(origin, shown) {
  const { subject } = origin;
  return el(
    "span",
    {},
    hashLink(origin, shown),
    subject ? [" ", el("span", { class: "subject" }, subject)] : [],
  );
}

/**
 * A run's source, which is a link if it is a pull request.
 * @param {Origin} origin
 */
export function originLink(origin) {
  const { pr, repository } = origin;
  if (!pr) return formatOrigin(origin);
  return el(
    "span",
    { class: "hash" },
    el("a", { href: linkToChange(pullRequestKey(pr)) }, formatOrigin(origin)),
    /^\d+$/.test(pr) && repositoryLink(repository, `pull/${pr}`),
  );
}
