// @ts-check
// The pieces that every view is made of. Users' text reaches the document through textContent alone.

const firstEntryWords = data.from ? "First measured in this range" : "First measured here";

/** @param {number} count @param {string} noun */
const countOf = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Element} parent @param {string} tag @param {Record<string, string | number>} attributes @param {string} text */
function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return parent.appendChild(element);
}

/** @param {number} difference */
function toneOf(difference) {
  if (difference === 0) return "";
  return difference > 0 ? "worse" : "better";
}

/** `data-focus` lets the keyboard's place outlive a redraw.
 * @param {Element} parent @param {Entry} entry @param {string} list @param {boolean} isChosen @param {string} text */
function addEntryLink(parent, entry, list, isChosen, text) {
  const attributes = { href: addressOf(entry), "data-focus": `${list} ${keyOf(entry)} ${entry.at}`, "data-step": "" };
  return add(parent, "a", isChosen ? { ...attributes, "aria-current": "true" } : attributes, text);
}

/** @param {Element} parent @param {string} id */
function addCommitId(parent, id) {
  if (!data.forge.commit) return add(parent, "span", { class: "id" }, shortId(id));
  return add(parent, "a", { class: "id", href: data.forge.commit + id, rel: "noreferrer" }, shortId(id));
}

/** @param {Element} parent @param {string} commit @param {string} file @param {number} line */
function addPlace(parent, commit, file, line) {
  const text = line > 0 ? `${file}:${line}` : file;
  const isInRepository = commit && !/^(\/|\.\.\/|<)/.test(file);
  if (!data.forge.file || !isInRepository) return add(parent, "span", { class: "place" }, text);
  const path = (data.forge.prefix + file).split("/").map(encodeURIComponent).join("/");
  const href = `${data.forge.file}${commit}/${path}${line > 0 ? data.forge.line + line : ""}`;
  return add(parent, "a", { class: "place", href, rel: "noreferrer" }, text);
}

/** From the oldest commit that is listed for a range, to its end.
 * @param {Point} point */
function datesOf(point) {
  const dates = [point.commit, ...point.origin?.candidates ?? []].map((id) => commitOf(id).date).filter(Boolean).sort();
  return [...new Set([dates[0], dates[dates.length - 1]])].join(" to ");
}

/** Who made an entry. Where that is not certain, no commit stands out.
 * @param {Element} parent @param {Point} point */
function addOrigin(parent, point) {
  const { origin } = point;
  if (origin?.uncertain) {
    add(parent, "p", { class: "subject" }, origin.uncertain);
    add(parent, "p", { class: "faint dates" }, datesOf(point));
    for (const candidate of origin.candidates.map(commitOf)) {
      const line = add(parent, "p", { class: "faint" });
      addCommitId(line, candidate.commit);
      line.append(` ${candidate.subject}, by ${candidate.author}`);
    }
    return;
  }
  const commit = commitOf(point.commit);
  add(parent, "p", { class: "subject" }, origin ? commit.subject : firstEntryWords);
  const line = add(parent, "p", { class: "faint" });
  addCommitId(line, commit.commit);
  line.append(origin ? ` by ${commit.author}, ${commit.date}` : ` ${commit.subject}, ${commit.date}`);
  if (!origin?.merged_in) return;
  line.append(", merged in ");
  addCommitId(line, origin.merged_in);
}

/** @param {Element} parent @param {Entry} entry */
function addMetrics(parent, entry) {
  const line = add(parent, "span", { class: "metrics" });
  if (isArrival(entry)) add(line, "span", {}, "new");
  for (const [metric, , title] of entry.kernel.metrics) {
    const difference = growth(entry, metric);
    const after = pointOf(entry)[metric];
    if (difference !== 0) add(line, "span", { class: toneOf(difference) }, `${title} ${Number(after) - difference} \u2192 ${after}`);
    if (entry.at === 0 && after) add(line, "span", { class: isRise(entry) && metric === "spills" ? "worse" : "" }, `${title} ${after}`);
  }
}

/** What has become of the metrics that an entry made worse; empty if they are as it left them.
 * @param {Entry} entry */
function sinceThen(entry) {
  const { kernel } = entry;
  if (kernel.removed) return "removed since";
  const hasRisen = (/** @type {Metric} */ metric) => (isArrival(entry) ? metric === "spills" && isRise(entry) : growth(entry, metric) > 0);
  const moved = kernel.metrics.filter(([metric]) => hasRisen(metric) && latest(kernel)[metric] !== pointOf(entry)[metric]);
  return moved.length === 0 ? "" : `now ${moved.map(([metric, , title]) => `${title} ${latest(kernel)[metric] ?? "?"}`).join(", ")}`;
}

/** Whether `blame` names this entry, and for which metric.
 * @param {Entry} entry */
function standingOf(entry) {
  if (entry.at === 0 || !isRise(entry) || entry.kernel.removed) return "";
  const titles = latestRiseIn(entry);
  return titles.length > 0 ? `its latest rise in ${titles.join(", ")}` : "an earlier rise";
}

/** @param {Element} parent @param {Proof[]} proofs */
function addProofs(parent, proofs) {
  for (const proof of proofs) {
    for (const line of [proof.text, proof.heading].filter(Boolean)) add(parent, "p", {}, line);
    for (const hunk of proof.hunks) {
      const heading = add(parent, "p");
      addPlace(heading, proof.commit, hunk.file, hunk.line);
      if (hunk.places > 1) heading.append(`, and the same edit in ${hunk.places - 1} other places`);
      const patch = add(parent, "pre");
      for (const line of hunk.patch.trimEnd().split("\n")) add(patch, "span", { class: line.startsWith("+") ? "added" : "faint" }, `${line}\n`);
    }
    for (const sentence of proof.why) add(parent, "p", {}, sentence);
  }
}

/** How much of the lists is shown. A link to what lies beyond shows more. */
const shown = { pages: 1, /** @type {Set<Point>} */ unfolded: new Set() };

/** @param {Element} parent @param {string} focus @param {string} text @param {() => void} action */
function addButton(parent, focus, text, action) {
  const button = add(parent, "button", { type: "button", "data-focus": focus }, text);
  button.addEventListener("click", () => {
    action();
    draw();
  });
  return button;
}

/** A new order starts at the top, with its first item chosen.
 * @param {Element} parent @param {string} title @param {Partial<Address>} sort */
function addSortButton(parent, title, sort) {
  return addButton(parent, `sort ${title}`, title, () => {
    shown.pages = 1;
    history.pushState(null, "", addressWith({ ...sort, kernel: "", commit: "", nth: "" }));
  });
}

/** @param {Element} parent @param {number} left */
function addMore(parent, left) {
  if (left > 0) addButton(add(parent, "p", { class: "more" }), "more", `Show more (${left} left)`, () => ++shown.pages);
}

/** The first pages of a list, as many as reach the chosen item.
 * @template Item @param {Item[]} items @param {number} perPage @param {(item: Item) => boolean} isChosen */
function pagesOf(items, perPage, isChosen) {
  shown.pages = Math.max(shown.pages, Math.ceil((items.findIndex(isChosen) + 1) / perPage));
  return items.slice(0, shown.pages * perPage);
}
