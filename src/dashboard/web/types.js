// The shape of the data that the command writes into the page. Times are seconds since 1970, and
// shares and changes are fractions.

/**
 * @typedef {object} Data
 * @property {number} written
 * @property {string} version
 * @property {string[]} statuses
 * @property {[source: string, commit: string, branch: string, pr: string, subject: string,
 *   repository: string, dirty: boolean][]} origins
 * @property {StoredSeries[]} series
 * @property {(Names & SoakReport & {origin: number})[]} soaks Newest first.
 * @property {Platform[]} platforms
 * @property {string[]} best_batches A sentence for each sweep.
 */

/** @typedef {{id: string, lane: string, family: string, engine: string, device: string}} Names */

/**
 * One cell for each run, oldest first. A column may end early.
 * @typedef {(number | null)[]} Column
 */

/**
 * @typedef {object} SeriesColumns
 * @property {{time: Column, paired?: number[]}
 *   & Record<"status" | "origin" | "cohort" | "machine" | "role", number[]>} runs
 *   `status` and `origin` are places in Data's lists; `role` is 1 if eligible, 2 if an anchor.
 *   `paired` lists the runs whose baselines and limits are those of a pair's base.
 * @property {{work: number, hardware: number}[]} cohorts Equal numbers stand for equal ids.
 * @property {Metric[]} metrics
 * @property {Outcome[]} outcomes
 * @property {{at: number, why: string[], weights: string}[]} changes Where a cohort opens.
 * @property {Record<number, Detail | undefined>} details By run, for a few.
 */

/** @typedef {Names & SeriesColumns} StoredSeries */

/**
 * @typedef {object} Metric
 * @property {string} name
 * @property {string} unit
 * @property {"lower" | "higher"} better
 * @property {boolean} gated
 * @property {Column} values
 * @property {Column} baselines
 * @property {Column} limits
 * @property {Column} shares Of the device's peak.
 * @property {number[]} failures The runs in which it broke a limit.
 * @property {Shift[]} shifts
 */

/**
 * `at` is the first run at the new level, and `previous` the last at the old.
 * @typedef {{at: number, previous: number, before: number, after: number}} Shift
 */

/**
 * What a failure, a gain or a pair has beyond its columns. An old one lacks `reason`, `timelines`
 * and all but its first cause.
 * @typedef {object} Outcome
 * @property {number} at The run.
 * @property {string} [reason]
 * @property {boolean} [gained]
 * @property {string} [update] What was new since its baseline, unless a pair blamed the code.
 * @property {string} [waiver] What let it through.
 * @property {{count: number, base: string,
 *   intervals: [metric: string, low: number, high: number][]}} [pair]
 * @property {Explanation | {obstacle: string}} [explanation]
 * @property {string[]} [timelines]
 * @property {{commit: string, subject: string, loss: number, untested: string[]}[]} [slow_commits]
 */

/**
 * As src/record/profile.hpp describes it. `unlisted` counts the causes that were left out.
 * @typedef {{tool: string, causes: Cause[]}
 *   & Record<"base_s" | "loss_s" | "unlisted" | "unlisted_s" | "unexplained_s", number>} Explanation
 */

/** @typedef {{kind: string, name: string, change: string, base_s: number, loss_s: number}} Cause */

/** @typedef {{x: Column, y: Column}} Curve */

/**
 * @typedef {object} Detail
 * @property {string} file
 * @property {string} reason
 * @property {boolean} accepted
 * @property {string[]} warnings
 * @property {string[]} evidence
 * @property {string} weights
 * @property {string} build_url
 * @property {string[]} stages Names of metrics.
 * @property {Curve | null} loss_curve The training loss against the step.
 * @property {[label: string, text: string][]} facts
 * @property {string} log
 * @property {{metric: string, count: number, deviation: number | null, curve: Curve}[]} [samples]
 * @property {Telemetry | null} [telemetry] Like `samples`, left out of a very large page.
 * @property {string} [picture] The data URL of what a model made, where the run kept it.
 */

/**
 * @typedef {{name: string, statistic: string, reason: string, curve: Curve | null}
 *   & Record<"value" | "min" | "max", number | null>} Sensor
 */

/**
 * @typedef {object} Telemetry
 * @property {Sensor[]} sensors
 * @property {string[]} throttles
 * @property {number | null} timed_from_s
 * @property {number | null} timed_until_s
 */

/** @typedef {{commit: string, subject: string, repository: string, dirty: boolean}} Commit */
/** @typedef {Commit & {source: string, branch: string, pr: string}} Origin */

/**
 * A soak as docs/machines.md describes it, with every field in a known type.
 * @typedef {object} SoakReport
 * @property {number | null} time
 * @property {string} weights
 * @property {string} verdict
 * @property {string} ending
 * @property {number | null} runs
 * @property {number | null} failed_runs
 * @property {number | null} duration_s
 * @property {{reason: string, share: number}[]} throttled Shares of the timed span.
 * @property {{fails: boolean, text: string}[]} findings
 * @property {[label: string, text: string][]} observations
 * @property {SoakMetric[]} metrics The one to show first comes first.
 * @property {{name: string, curve: Curve}[]} sensors Against the run's number.
 * @property {number[]} failed_at
 */

/** @typedef {Names & Origin & SoakReport} Soak */

/**
 * @typedef {{name: string, unit: string, curve: Curve | null} & Record<"median" | "gate_limit"
 *   | "deviation_within" | "deviation_between" | "limit_could_hold", number | null>} SoakMetric
 */

/**
 * As src/report/platforms.hpp describes it.
 * @typedef {object} Platform
 * @property {string} name
 * @property {"lane" | "hardware"} kind
 * @property {string[]} devices
 * @property {string[]} notes
 * @property {Record<string, Work>} work
 */

/**
 * @typedef {{benchmark_id: string, engine: string, weights: string, timestamp: string,
 *   power_reason?: string | null, memory_reason?: string | null,
 *   notes: string[], metrics: Record<string, Figures>}} Work
 */

/**
 * @typedef {{value: number, unit: string, work_unit: string, rate: number, per_hour: number}
 *   & Record<"per_watt_hour" | "per_gb" | "share_of_peak_bandwidth", number | null>} Figures
 */

export {};
