// @ts-check
// One card for each commit, with the kernels that it changed.

const cardsPerPage = 30;
const entriesPerCard = 6;

/** By a point's `harm`. The weights let many small losses outweigh one larger, and nothing outweigh a failed launch. */
const harms = [
  { weight: 1, words: "" },
  { weight: 3, words: "with more stack" },
  { weight: 10, words: "with less occupancy" },
  { weight: 20, words: "with more spills" },
  { weight: 1e6, words: "unable to launch" },
];

/** @param {Change} change */
const risesOf = (change) => change.entries.filter(isRise);

/** A rise that was undone does no harm.
 * @param {Change} change */
function harmOf(change) {
  return risesOf(change).filter(stillStands).reduce((sum, entry) => sum + harms[pointOf(entry).harm ?? 0].weight, 0);
}

const ages = new Map(data.commits.map((commit, age) => [commit.commit, age]));

/** @param {Change} one @param {Change} other */
function newerFirst(one, other) {
  const [a, b] = [one.point.commit, other.point.commit];
  return commitOf(b).date.localeCompare(commitOf(a).date) || (ages.get(a) ?? 0) - (ages.get(b) ?? 0);
}

/** @type {Map<string, (one: Change, other: Change) => number>} */
const orders = new Map([
  ["harm", (one, other) => harmOf(other) - harmOf(one) || worseFirst(one.entries[0], other.entries[0])],
  ["count", (one, other) => risesOf(other).length - risesOf(one).length],
  ["date", newerFirst],
]);

function currentOrder() {
  const { order } = currentAddress();
  return orders.has(order) ? order : "harm";
}

/** With no filter, only rises.
 * @param {Entry[]} entries @param {boolean} isFiltered */
function sortedChanges(entries, isFiltered) {
  return byChange(isFiltered ? entries : entries.filter(isRise)).sort(newerFirst).sort(orders.get(currentOrder()));
}

/** "420 kernels rose: 12 with more spills, 300 with less occupancy"
 * @param {Change} change */
function summaryOf(change) {
  const rises = risesOf(change);
  const standing = rises.filter(stillStands);
  const arrivals = change.entries.filter((entry) => isArrival(entry) && !isRise(entry)).length;
  /** @type {[number, string][]} */
  const parts = harms.map(({ words }, harm) => [words ? standing.filter((entry) => pointOf(entry).harm === harm).length : 0, words]);
  const removed = rises.filter((entry) => entry.kernel.removed).length;
  parts.reverse().push([rises.length - standing.length - removed, "undone since"], [removed, "removed since"]);
  const details = parts.filter(([count]) => count > 0).map(([count, words]) => `${count} ${words}`).join(", ");
  const improved = change.entries.length - rises.length - arrivals;
  return [
    rises.length > 0 ? `${countOf(rises.length, "kernel")} rose${details ? `: ${details}` : ""}` : "",
    arrivals > 0 ? `${countOf(arrivals, "kernel")} added` : "",
    improved > 0 ? `${countOf(improved, "kernel")} improved` : "",
  ].filter(Boolean).join("; ");
}

/** @param {Element} list @param {Entry} entry @param {boolean} isChosen */
function drawEntry(list, entry, isChosen) {
  const item = add(list, "li");
  const link = addEntryLink(item, entry, "changes", isChosen, "");
  add(link, "span", { class: "kernel" }, entry.kernel.short);
  add(link, "span", { class: "faint" }, `${entry.kernel.arch} ${entry.kernel.variant}`.trim());
  addMetrics(link, entry);
  if (sinceThen(entry)) add(link, "span", { class: "since faint" }, `(${sinceThen(entry)})`);
  add(link, "small", { class: "faint" }, [pointOf(entry).effect, standingOf(entry)].filter(Boolean).join("; "));
  addProofs(item, pointOf(entry).proofs ?? []);
}

/** @param {Element} parent @param {Change} change @param {(entry: Entry) => boolean} isChosen */
function drawCard(parent, change, isChosen) {
  const card = add(parent, "article", { class: "change" });
  addOrigin(card, change.point);
  add(card, "p", { class: "count" }, summaryOf(change));
  const list = add(card, "ul");
  if (change.entries.findIndex(isChosen) >= entriesPerCard) shown.unfolded.add(change.point);
  const entries = shown.unfolded.has(change.point) ? change.entries : change.entries.slice(0, entriesPerCard);
  for (const entry of entries) drawEntry(list, entry, isChosen(entry));
  const folded = change.entries.length - entries.length;
  if (folded > 0) addButton(card, `unfold ${change.point.commit}`, `and ${folded} more`, () => shown.unfolded.add(change.point));
}

/** @param {Element} parent @param {Change[]} changes @param {Entry | undefined} chosen */
function drawCards(parent, changes, chosen) {
  const choice = add(parent, "p", { id: "order", class: "faint" }, "Sort by");
  for (const order of orders.keys()) addSortButton(choice, order, { order }).setAttribute("aria-pressed", String(order === currentOrder()));
  const isChosen = (/** @type {Entry} */ entry) => chosen !== undefined && pointOf(chosen) === pointOf(entry);
  const cards = pagesOf(changes, cardsPerPage, (change) => change.entries.some(isChosen));
  for (const change of cards) drawCard(parent, change, isChosen);
  addMore(parent, changes.length - cards.length);
}
