// @ts-check
// The table of kernels.

/** @typedef {{id: string, title: string, kind: string, value: (kernel: Kernel) => string | number | null}} Column */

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
  { id: "name", title: "kernel", kind: "name", value: (kernel) => kernel.short },
  { id: "arch", title: "arch", kind: "text", value: (kernel) => kernel.arch },
  { id: "history", title: "history", kind: "history wide", value: (kernel) => kernel.points.length },
  { id: "registers", title: titleOfAll("registers"), kind: "registers", value: (kernel) => latest(kernel).registers },
  { id: "change", title: "last change", kind: "step", value: (kernel) => growth(lastRegisterEntry(kernel), "registers") },
  { id: "spills", title: titleOfAll("spills"), kind: "spills", value: (kernel) => latest(kernel).spills },
  { id: "stack", title: titleOfAll("stack"), kind: "wide", value: (kernel) => latest(kernel).stack },
  { id: "shared", title: titleOfAll("shared"), kind: "wide", value: (kernel) => latest(kernel).shared },
  { id: "threads", title: "threads", kind: "wide", value: (kernel) => kernel.threads },
  { id: "occupancy", title: "occupancy", kind: "share wide", value: (kernel) => kernel.occupancy },
  { id: "time", title: "time", kind: "share medium", value: (kernel) => kernel.time },
];
const hasOneArch = data.kernels.every((kernel) => kernel.arch === data.kernels[0].arch);
const columns = allColumns.filter((column) =>
  (column.kind === "text" ? !hasOneArch : data.kernels.some((kernel) => column.value(kernel) !== null)));
const rowsPerPage = 200;

function currentSort() {
  const { sort } = currentAddress();
  const column = columns.find(({ id }) => id === sort.replace(/^-/, ""));
  return column ? { column, descending: sort.startsWith("-") } : { column: allColumns[3], descending: true };
}

/** @param {Kernel[]} kernels */
function sortedKernels(kernels) {
  const { column, descending } = currentSort();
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

/** @param {Element} parent @param {Entry[]} entries one for each kernel, in order @param {Entry | undefined} chosen */
function drawTable(parent, entries, chosen) {
  const table = add(parent, "table");
  const titles = add(add(table, "thead"), "tr");
  const sort = currentSort();
  for (const column of columns) {
    const cell = add(titles, "th", { class: column.kind });
    if (column === sort.column) cell.setAttribute("aria-sort", sort.descending ? "descending" : "ascending");
    const descending = column === sort.column ? !sort.descending : !["name", "text"].includes(column.kind);
    addSortButton(cell, column.title, { sort: `${descending ? "-" : ""}${column.id}` });
  }
  const body = add(table, "tbody", { id: "rows" });
  const rows = pagesOf(entries, rowsPerPage, (entry) => entry.kernel === chosen?.kernel);
  for (const entry of rows) {
    const isChosen = entry.kernel === chosen?.kernel;
    const row = add(body, "tr", { class: `${isChosen ? "chosen" : ""} ${entry.kernel.removed ? "removed" : ""}` });
    for (const column of columns) drawCell(row, column, entry, isChosen);
    row.addEventListener("click", (event) => {
      if (!(event.target instanceof HTMLAnchorElement)) row.querySelector("a")?.click();
    });
  }
  addMore(parent, entries.length - rows.length);
}
