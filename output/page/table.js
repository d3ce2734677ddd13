// @ts-check
// The two ways in: commits with the kernels that they changed, and a table of kernels.

/** @typedef {{title: string, kind: string, value: (kernel: Kernel) => string | number | null}} Column */

/** @param {Metric} metric */
function titleOfAll(metric) {
  const titles = new Set(data.kernels.map((kernel) => kernel.metrics.find(([key]) => key === metric)?.[2] ?? metric));
  return [...titles].join(", ");
}

/** Its last change in registers, whatever changed after that.
 * @param {Kernel} kernel */
const lastRegisterEntry = (kernel) => ({ kernel, at: lastEntry(kernel, "registers", (difference) => difference !== 0) });

/** @type {Column[]} */
const allColumns = [
  { title: "kernel", kind: "name", value: (kernel) => kernel.short },
  { title: "arch", kind: "text", value: (kernel) => kernel.arch },
  { title: "history", kind: "history wide", value: (kernel) => kernel.points.length },
  { title: titleOfAll("registers"), kind: "registers", value: (kernel) => latest(kernel).registers },
  { title: "last step", kind: "step", value: (kernel) => growth(lastRegisterEntry(kernel), "registers") },
  { title: titleOfAll("spills"), kind: "spills", value: (kernel) => latest(kernel).spills },
  { title: titleOfAll("stack"), kind: "wide", value: (kernel) => latest(kernel).stack },
  { title: titleOfAll("shared"), kind: "wide", value: (kernel) => latest(kernel).shared },
  { title: "threads", kind: "wide", value: (kernel) => kernel.threads },
  { title: "occupancy", kind: "share wide", value: (kernel) => kernel.occupancy },
  { title: "time", kind: "share medium", value: (kernel) => kernel.time },
];
const hasOneArch = data.kernels.every((kernel) => kernel.arch === data.kernels[0].arch);
const columns = allColumns.filter((column) =>
  (column.kind === "text" ? !hasOneArch : data.kernels.some((kernel) => column.value(kernel) !== null)));
const atOnce = { rows: 200, changes: 30, entries: 6 };
const lists = { column: allColumns[3], descending: true, pages: 1, /** @type {Set<Point>} */ unfolded: new Set() };

/** @param {Kernel[]} kernels */
function sortedKernels(kernels) {
  const { column, descending } = lists;
  return [...kernels].sort((one, other) => {
    const [a, b] = [column.value(one) ?? -1, column.value(other) ?? -1];
    const order = typeof a === "string" ? naturally(a, String(b)) : a - Number(b);
    return Number(one.removed) - Number(other.removed) || (descending ? -order : order) || naturally(one.short, other.short);
  });
}

/** @param {Element} row @param {Column} column @param {Entry} entry @param {boolean} isChosen */
function drawCell(row, column, entry, isChosen) {
  const { kernel } = entry;
  const value = column.value(kernel);
  const cell = add(row, "td", { class: column.kind });
  if (cell.matches(".name")) {
    addEntryLink(cell, entry, "rows", isChosen, kernel.short);
    add(cell, "small", { class: "faint" }, unitOf(kernel));
  } else if (cell.matches(".history")) {
    drawSparkline(cell, kernel);
  } else if (cell.matches(".step")) {
    if (value !== 0) add(cell, "span", { class: toneOf(Number(value)) }, `${Number(value) > 0 ? "+" : ""}${value}`);
  } else if (value === null) {
    add(cell, "span", { class: "faint" }, "?");
  } else {
    const isBad = (cell.matches(".spills") && Number(value) > 0) || (cell.matches(".registers") && Number(value) > (kernel.budget ?? Infinity));
    add(cell, "span", { class: isBad ? "worse" : "" }, cell.matches(".share") ? `${Math.round(100 * Number(value))}%` : String(value));
  }
}

/** @param {Element} parent @param {string} focus @param {string} text @param {() => void} action */
function addButton(parent, focus, text, action) {
  add(parent, "button", { type: "button", "data-focus": focus }, text).addEventListener("click", () => {
    action();
    draw();
  });
}

/** @param {Element} parent @param {number} left */
function addMore(parent, left) {
  if (left > 0) addButton(add(parent, "p", { class: "more" }), "more", `Show more (${left} left)`, () => ++lists.pages);
}

/** @param {Element} parent @param {Entry[]} entries one for each kernel, in order @param {Entry | undefined} chosen */
function drawTable(parent, entries, chosen) {
  const table = add(parent, "table");
  const titles = add(add(table, "thead"), "tr");
  for (const column of columns) {
    const cell = add(titles, "th", { class: column.kind });
    if (column === lists.column) cell.setAttribute("aria-sort", lists.descending ? "descending" : "ascending");
    addButton(cell, `sort ${column.title}`, column.title, () => {
      lists.descending = column === lists.column ? !lists.descending : !["name", "text"].includes(column.kind);
      lists.column = column;
    });
  }
  const body = add(table, "tbody", { id: "rows" });
  const shown = entries.slice(0, lists.pages * atOnce.rows);
  for (const entry of shown) {
    const isChosen = entry.kernel === chosen?.kernel;
    const row = add(body, "tr", { class: `${isChosen ? "chosen" : ""} ${entry.kernel.removed ? "removed" : ""}` });
    for (const column of columns) drawCell(row, column, entry, isChosen);
    row.addEventListener("click", (event) => {
      if (!(event.target instanceof HTMLAnchorElement)) row.querySelector("a")?.click();
    });
  }
  addMore(parent, entries.length - shown.length);
}

/** @param {Element} parent @param {Change} change @param {Entry | undefined} chosen */
function drawChange(parent, change, chosen) {
  const card = add(parent, "article", { class: "change" });
  addOrigin(card, change.point);
  const list = add(card, "ul");
  const shown = lists.unfolded.has(change.point) ? change.entries : change.entries.slice(0, atOnce.entries);
  for (const entry of shown) {
    const isChosen = chosen !== undefined && pointOf(chosen) === pointOf(entry);
    const item = add(list, "li");
    const link = addEntryLink(item, entry, "changes", isChosen, "");
    add(link, "span", { class: "kernel" }, entry.kernel.short);
    add(link, "span", { class: "faint" }, `${entry.kernel.arch} ${entry.kernel.variant}`.trim());
    addMetrics(link, entry);
    if (sinceThen(entry)) add(link, "span", { class: "since faint" }, `(${sinceThen(entry)})`);
    const consequence = pointOf(entry).consequence?.split(";")[0];
    if (consequence) add(link, "small", { class: "faint" }, consequence);
    addProofs(item, pointOf(entry).proofs ?? []);
  }
  if (shown.length < change.entries.length) {
    const focus = `unfold ${change.point.commit}`;
    addButton(card, focus, `and ${change.entries.length - shown.length} more`, () => lists.unfolded.add(change.point));
  }
}

/** With no filter, only rises.
 * @param {Entry[]} entries @param {boolean} isFiltered @returns {[string, Change[]][]} */
function sectionsOf(entries, isFiltered) {
  const rises = entries.filter(isRise);
  const others = isFiltered ? entries.filter((entry) => !isRise(entry)) : [];
  const newestFirst = (/** @type {Change[]} */ changes) =>
    changes.sort((one, other) => commitOf(other.point.commit).date.localeCompare(commitOf(one.point.commit).date));
  return [
    ["The latest rise of each kernel, worst first", byChange(rises.filter((entry) => latestRises.has(pointOf(entry))))],
    ["Earlier rises", newestFirst(byChange(rises.filter((entry) => !latestRises.has(pointOf(entry)))))],
    ["New kernels", newestFirst(byChange(others.filter(isArrival)))],
    ["Improvements", newestFirst(byChange(others.filter((entry) => !isArrival(entry))))],
  ];
}

/** @param {Element} parent @param {[string, Change[]][]} sections @param {Entry | undefined} chosen */
function drawChanges(parent, sections, chosen) {
  let room = lists.pages * atOnce.changes;
  for (const [title, changes] of sections) {
    if (room > 0 && changes.length > 0) add(parent, "h2", {}, title);
    for (const change of changes.slice(0, Math.max(room, 0))) drawChange(parent, change, chosen);
    room -= changes.length;
  }
  addMore(parent, -room);
}
