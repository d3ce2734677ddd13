// @ts-check
// The report's data, and what follows from it: entries by commit, and what a filter leaves.
"use strict";

/**
 * @typedef {"registers" | "spills" | "stack" | "shared"} Metric
 * @typedef {{uncertain: string, candidates: string[], merged_in: string}} Origin
 * @typedef {{heading: string, text: string, commit: string, why: string[], hunks: {file: string, line: number, patch: string, places: number}[]}} Proof
 * @typedef {{commit: string, key: string, origin?: Origin, why?: string[], consequence?: string, effect?: string, harm?: number,
 *            proofs?: Proof[]} & Record<Metric, number | null>} Point  The first of a kernel has an origin only if it was seen to arrive.
 * @typedef {{keys: string[], name: string, short: string, symbol: string, forms: string[], parameters: string, arch: string,
 *            source: string, variant: string, file: string, line: number, holds_source: boolean, holds_file: boolean,
 *            removed: boolean, budget: number | null, threads: number | null,
 *            occupancy: number | null, time: number | null, launch: string, limits: [number, string][],
 *            metrics: [Metric, string, string][], points: Point[]}} Kernel  A metric is its key, unit and title.
 * @typedef {{commit: string, author: string, date: string, subject: string}} Commit
 * @typedef {{kernel: Kernel, at: number}} Entry
 * @typedef {{point: Point, entries: Entry[]}} Change  The entries of one commit, or of one range, worst first.
 */

/** @type {{project: string, build: string, tip: string, from: string, unmeasured: number, uncommitted: boolean,
 *          commits: Commit[], forge: {commit: string, file: string, line: string, prefix: string}, kernels: Kernel[]}} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
const commits = new Map(data.commits.map((commit) => [commit.commit, commit]));
const naturally = new Intl.Collator("en", { numeric: true }).compare;

/** @param {string} id */
const commitOf = (id) => commits.get(id) ?? { commit: id, author: "", date: "", subject: "" };

/** @param {string} id */
const shortId = (id) => id.slice(0, 7);

/** @param {Kernel} kernel */
const latest = (kernel) => kernel.points[kernel.points.length - 1];

/** @param {Kernel} kernel @returns {Entry[]} */
const entriesOf = (kernel) => kernel.points.map((_, at) => ({ kernel, at }));

/** @param {Kernel} kernel @returns {Entry} */
const lastOf = (kernel) => ({ kernel, at: kernel.points.length - 1 });

/** @param {Entry} entry */
const pointOf = ({ kernel, at }) => kernel.points[at];

/** @param {Entry} entry @param {Metric} metric */
function growth({ kernel, at }, metric) {
  const before = kernel.points[at - 1]?.[metric];
  const after = kernel.points[at][metric];
  return before == null || after === null ? 0 : after - before;
}

/** @param {Entry} entry */
const isArrival = (entry) => entry.at === 0 && pointOf(entry).origin !== undefined;

/** A kernel that arrives with spills counts.
 * @param {Entry} entry */
function isRise(entry) {
  if (isArrival(entry)) return Number(pointOf(entry).spills) > 0;
  return entry.kernel.metrics.some(([metric]) => growth(entry, metric) > 0);
}

/** Whether any of what rose there is still above what it was before.
 * @param {Entry} entry */
function stillStands(entry) {
  const { kernel, at } = entry;
  if (kernel.removed) return false;
  if (isArrival(entry)) return Number(latest(kernel).spills) > 0;
  return kernel.metrics.some(([metric]) =>
    growth(entry, metric) > 0 && (latest(kernel)[metric] ?? Infinity) > Number(kernel.points[at - 1][metric]));
}

/** @param {Kernel} kernel */
const unitOf = (kernel) => (kernel.variant ? `${kernel.source} (${kernel.variant})` : kernel.source);

/** The place of the last entry whose change in that metric passes the test; 0 if there is none.
 * @param {Kernel} kernel @param {Metric} metric @param {(difference: number) => boolean} test */
function lastEntry(kernel, metric, test) {
  let at = kernel.points.length - 1;
  while (at > 0 && !test(growth({ kernel, at }, metric))) --at;
  return at;
}

/** The titles of the metrics in which this is the kernel's latest rise, and so the one that `blame` names.
 * @param {Entry} entry */
function latestRiseIn({ kernel, at }) {
  const isLatest = (/** @type {Metric} */ metric) => at > 0 && lastEntry(kernel, metric, (difference) => difference > 0) === at;
  return kernel.removed ? [] : kernel.metrics.filter(([metric]) => isLatest(metric)).map(([, , title]) => title);
}

/** @param {Entry} one @param {Entry} other */
function worseFirst(one, other) {
  return Number(isRise(other)) - Number(isRise(one)) || Number(stillStands(other)) - Number(stillStands(one)) ||
    (pointOf(other).harm ?? 0) - (pointOf(one).harm ?? 0) ||
    (other.kernel.time ?? 0) - (one.kernel.time ?? 0) || growth(other, "spills") - growth(one, "spills") ||
    growth(other, "registers") - growth(one, "registers") || naturally(one.kernel.short, other.kernel.short);
}

/** @param {Entry[]} entries */
function byChange(entries) {
  /** @type {Map<string, Change>} */
  const changes = new Map();
  for (const entry of [...entries].sort(worseFirst)) {
    const point = pointOf(entry);
    const key = point.commit + (point.origin?.uncertain ?? "");
    if (!changes.has(key)) changes.set(key, { point, entries: [] });
    changes.get(key)?.entries.push(entry);
  }
  return [...changes.values()];
}

/** Whether a whole text matches a shell's glob. Unlike a regular expression, it never takes exponential time.
 * @param {string} glob @param {string} text */
function globMatches(glob, text) {
  const parts = glob.match(/\[[!^]?[^\]]+\]|./gs) ?? [];
  let [part, at, starPart, starAt] = [0, 0, -1, 0];
  while (at < text.length) {
    if (parts[part] === "*") {
      [starPart, starAt] = [part++, at];
    } else if (part < parts.length && characterMatches(parts[part], text[at])) {
      [part, at] = [part + 1, at + 1];
    } else if (starPart >= 0) {
      [part, at] = [starPart + 1, ++starAt];
    } else {
      return false;
    }
  }
  return parts.slice(part).every((rest) => rest === "*");
}

/** @param {string} part @param {string} character */
function characterMatches(part, character) {
  if (part.length === 1) return part === "?" || part === character;
  const isNegated = "!^".includes(part[1]);
  const ranges = part.slice(isNegated ? 2 : 1, -1).match(/.-.|./gs) ?? [];
  return isNegated !== ranges.some((range) => range[0] <= character && character <= range[range.length - 1]);
}

/** @param {string} text */
const squeezed = (text) => text.replace(/ /g, "");

/** As on the command line: a kernel's whole name means it alone, and else a part of a name, a glob or a symbol.
 * @param {string} typed @returns {{kernels: Kernel[], isWhole: boolean}} */
function kernelsLike(typed) {
  const pattern = squeezed(typed);
  const glob = pattern.replace(/\.\.\./g, "*");
  const namesOf = (/** @type {Kernel} */ kernel) => [kernel.name, ...kernel.forms].map(squeezed);
  const named = data.kernels.filter((kernel) => [kernel.symbol, kernel.name, kernel.short, kernel.name + kernel.parameters]
    .some((name) => squeezed(name) === pattern));
  if (named.length > 0) return { kernels: named, isWhole: true };
  const matches = (/** @type {string} */ name) => name.includes(pattern) || globMatches(glob, name);
  return { kernels: data.kernels.filter((kernel) => namesOf(kernel).some(matches)), isWhole: false };
}

/** @param {Point} point */
function commitWords(point) {
  const ids = point.origin?.uncertain ? point.origin.candidates : [point.commit];
  const texts = ids.map(commitOf).map(({ subject, author }) => `${subject} ${author}`);
  if (point.origin?.uncertain && point.origin.merged_in) texts.push(commitOf(point.origin.merged_in).subject);
  return { ids: [...ids, point.origin?.merged_in ?? ""], text: texts.join(" ").toLowerCase() };
}

/** A filter is a pattern, or else words that must each be in a kernel's name, source or architecture, or in a commit's
 * id, subject or author.
 * @param {string} filter @returns {{kernels: Kernel[], entries: Entry[]}} */
function filtered(filter) {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const like = words.length > 0 ? kernelsLike(filter) : { kernels: data.kernels, isWhole: true };
  const byPattern = new Set(like.kernels);
  /** @type {{kernels: Kernel[], entries: Entry[]}} */
  const found = { kernels: [], entries: [] };
  for (const kernel of like.isWhole ? like.kernels : data.kernels) {
    const own = `${kernel.name} ${kernel.source} ${kernel.file} ${kernel.arch}`.toLowerCase();
    const rest = byPattern.has(kernel) ? [] : words.filter((word) => !own.includes(word));
    const entries = entriesOf(kernel).filter((entry) => {
      if (!pointOf(entry).origin) return false;
      if (rest.length === 0) return true;
      const { ids, text } = commitWords(pointOf(entry));
      return rest.every((word) => text.includes(word) || (word.length >= 4 && ids.some((id) => id.startsWith(word))));
    });
    if (rest.length === 0 || entries.length > 0) found.kernels.push(kernel);
    for (const entry of entries) found.entries.push(entry);
  }
  return found;
}
