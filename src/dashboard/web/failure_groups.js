// Groups a change's failures by what caused them.

import { el } from "./dom.js";
import { commitLink } from "./links.js";
import { states, statusLabel } from "./status.js";

/** @import { Result } from "./changes.js" */
/** @import { Child } from "./dom.js" */

/**
 * `loss` is the largest of its regressions, and null if it holds other failures.
 * @typedef {{title: Child[], results: Result[], loss: number | null}} FailureGroup
 */

const causeTitles = new Map([
  ["slower", "Slower: "],
  ["new", "New: "],
  ["replaced", "Replaced: "],
  ["more_launches", "Launched more often: "],
]);

/**
 * The most exact cause that is known. Failures with the same key have the same cause.
 * @param {Result} result
 * @returns {{key: string, title: Child[]}}
 */
function causeOf({ run, loss }) {
  const plainly = (/** @type {string} */ words) => ({ key: words, title: [words] });
  if (run.status !== "REGRESSION") return plainly(statusLabel(run.status));
  const [step] = run.slowCommits?.toSorted((a, b) => b.loss - a.loss) ?? [];
  if (step) return { key: `commit ${step.commit}`, title: ["Commit ", commitLink(step)] };
  if (run.outcome?.update && !run.paired) return plainly(`With ${run.outcome.update}`);
  const explained = run.outcome?.explanation;
  const [first] = explained && "causes" in explained ? explained.causes : [];
  if (first?.loss_s > 0) {
    return first.kind === "host_wait" ? plainly("The GPU waits for the host") : {
      key: `${first.kind} ${first.name}`,
      title: [causeTitles.get(first.kind), el("code", {}, first.name)],
    };
  }
  return plainly(loss !== null && loss > 0 ? "Worse, with no cause named" : "Past a limit");
}

/**
 * What is broken comes first, then regressions by their largest loss, then what to try again.
 * @param {Result[]} failures
 * @returns {FailureGroup[]}
 */
export function failureGroups(failures) {
  /** @type {Map<string, FailureGroup>} */
  const groups = new Map();
  for (const result of failures) {
    const { key, title } = causeOf(result);
    const group = groups.get(key) ?? { title, results: [], loss: null };
    groups.set(key, group);
    group.results.push(result);
    if (result.run.status === "REGRESSION") {
      group.loss = Math.max(group.loss ?? 0, result.loss ?? 0);
    }
  }
  const severity = (/** @type {FailureGroup} */ { results }) => states.indexOf(results[0].state);
  const size = (/** @type {FailureGroup} */ { loss }) => loss ?? Number.MAX_VALUE;
  return [...groups.values()].sort((a, b) =>
    severity(a) - severity(b) || size(b) - size(a) || b.results.length - a.results.length
  );
}
