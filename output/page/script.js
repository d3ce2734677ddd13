// @ts-check
// Draws the report from the JSON in the page. Users' text reaches the document through textContent alone.
"use strict";

/**
 * @typedef {"registers" | "spills" | "stack" | "shared"} Metric
 * @typedef {{commit: string, why: string[]} & Record<Metric, number | null>} Point
 * @typedef {{name: string, short: string, arch: string, source: string, removed: boolean, budget: number | null,
 *            threads: number, assumed: boolean, blocks: number | null, steps: number[][], points: Point[],
 *            metrics: [Metric, string][], resident: string}} Kernel
 * @typedef {{commit: string, author: string, date: string, subject: string}} Commit
 * @typedef {{title: string, value: (kernel: Kernel) => string | number | null}} Column
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {{project: string, build: string, tip: string, commits: Commit[], kernels: Kernel[]}} */
const data = JSON.parse(byId("data").textContent ?? "");
const commits = new Map(data.commits.map((commit) => [commit.commit, commit]));
const rowsAtOnce = 200;

/** @param {Kernel} kernel */
const latest = (kernel) => kernel.points[kernel.points.length - 1];

/** @param {Point[]} points @param {number} at @param {Metric} metric */
function change(points, at, metric) {
  const [before, after] = [points[at - 1]?.[metric], points[at][metric]];
  return before == null || after === null ? 0 : after - before;
}

/** @param {number} difference */
const toneOf = (difference) => (difference > 0 ? "worse" : difference < 0 ? "better" : "");

/** @type {Column[]} */
const columns = [
  { title: "Kernel", value: (kernel) => kernel.short },
  { title: "Arch", value: (kernel) => kernel.arch },
  { title: "History", value: (kernel) => kernel.points.length },
  { title: "Registers", value: (kernel) => latest(kernel).registers },
  { title: "Last step", value: (kernel) => change(kernel.points, kernel.points.length - 1, "registers") },
  { title: "Spills", value: (kernel) => latest(kernel).spills },
  { title: "Stack", value: (kernel) => latest(kernel).stack },
  { title: [...new Set(data.kernels.map((kernel) => kernel.resident))].join(", "), value: (kernel) => kernel.blocks },
];
const view = { column: columns[3], descending: true, shown: rowsAtOnce, kernel: data.kernels[0], step: 0 };

/** @param {Element} parent @param {string} tag @param {Record<string, string | number>} attributes @param {string} text */
function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.textContent = text;
  return parent.appendChild(element);
}

/** A level for each point, broken where the figure is unknown.
 * @param {(number | null)[]} values @param {(at: number) => number} x @param {(value: number) => number} y */
function stepPath(values, x, y) {
  return values.map((value, at) => {
    if (value === null) return "";
    return `${values[at - 1] == null ? `M${x(at)} ${y(value)}` : `V${y(value)}`}H${x(at + 1)}`;
  }).join("");
}

/** @param {Element} cell @param {Kernel} kernel */
function drawSparkline(cell, kernel) {
  const values = kernel.points.slice(-30).map((point) => point.registers);
  const known = values.flatMap((value) => value ?? []);
  const [least, most] = [Math.min(...known), Math.max(...known)];
  const d = stepPath(values, (at) => (at * 72) / values.length, (value) => (most > least ? 16 - (14 * (value - least)) / (most - least) : 9));
  add(add(cell, "svg", { width: 72, height: 18, "aria-hidden": "true" }), "path", { class: "curve", d });
}

/** @param {Metric} metric @param {string} title @param {number} height */
function drawChart(metric, title, height) {
  const { points, budget, steps } = view.kernel;
  const main = metric === "registers";
  const box = { left: 34, right: 500, top: 38, bottom: height - (metric === "stack" ? 22 : 6) };
  const values = points.map((point) => point[metric]);
  const known = values.flatMap((value) => value ?? []);
  const reach = known.concat(main ? budget ?? [] : [0]);
  const [least, most] = main ? [Math.max(0, Math.min(...reach) - 9), Math.max(...reach) + 9] : [Math.min(...reach), Math.max(...reach, 1)];
  const x = (/** @type {number} */ at) => box.left + (at * (box.right - box.left)) / points.length;
  const y = (/** @type {number} */ value) => box.bottom - ((value - least) * (box.bottom - box.top)) / (most - least);
  const svg = add(byId("charts"), "svg", { viewBox: `0 0 580 ${height}`, role: "img", "aria-label": title });
  add(svg, "text", { class: "heading", x: 0, y: 18 }, known.length > 0 ? title : `${title}: not measured`);

  points.forEach((_, at) => {
    const band = add(svg, "rect", { class: at === view.step ? "band chosen" : "band", x: x(at), y: 24, width: x(1) - x(0), height: box.bottom - 24 });
    band.addEventListener("click", () => choose(view.kernel, at));
  });
  add(svg, "line", { class: "axis", x1: box.left, x2: box.right, y1: box.bottom, y2: box.bottom });
  if (known.length === 0) return;
  for (const [registers, blocks] of main ? steps : []) {
    if (registers <= least || registers > most) continue;
    add(svg, "line", { class: "occupancy", x1: box.left, x2: box.right, y1: y(registers), y2: y(registers) });
    add(svg, "text", { x: box.left - 6, y: y(registers) + 4, "text-anchor": "end" }, String(registers));
    add(svg, "text", { x: box.right + 6, y: y(registers) + 4 }, `${blocks} ${view.kernel.resident}`);
  }
  if (main && budget !== null) {
    add(svg, "line", { class: "budget", x1: box.left, x2: box.right, y1: y(budget), y2: y(budget) });
    add(svg, "text", { class: "budget", x: box.right, y: y(budget) + 13, "text-anchor": "end" }, `budget ${budget}`);
  }
  add(svg, "path", { class: "curve", d: stepPath(values, x, y) });
  values.forEach((value, at) => {
    const step = change(points, at, metric);
    if (metric === "stack" && at % Math.ceil(points.length / 8) === 0) add(svg, "text", { x: x(at), y: height - 6 }, points[at].commit.slice(0, 7));
    if (value === null || (at > 0 && step === 0)) return;
    add(svg, "circle", { class: toneOf(step), cx: x(at), cy: y(value), r: 3.5 });
    if (points.length <= 20 || at === view.step) add(svg, "text", { class: "value", x: x(at) + 6, y: y(value) - 5 }, String(value));
  });
}

function drawDetail() {
  const { kernel, step } = view;
  const point = kernel.points[step];
  byId("name").textContent = kernel.name;
  byId("where").textContent = [kernel.source, kernel.arch, `blocks of ${kernel.threads} threads${kernel.assumed ? " (assumed)" : ""}`,
    kernel.removed ? "removed since" : ""].filter(Boolean).join(", ");
  byId("charts").replaceChildren();
  const units = new Map(kernel.metrics);
  drawChart("registers", units.get("registers") ?? "", 250);
  drawChart("spills", units.get("spills") ?? "", 80);
  drawChart("stack", units.get("stack") ?? "", 96);

  const card = byId("step");
  const commit = /** @type {Commit} */ (commits.get(point.commit));
  card.replaceChildren();
  add(card, "p", { class: "subject" }, commit.subject);
  add(card, "p", { class: "faint" }, `${commit.commit.slice(0, 7)} by ${commit.author}, ${commit.date}`);
  for (const [metric, unit] of kernel.metrics) {
    const difference = change(kernel.points, step, metric);
    if (difference !== 0) add(card, "p", { class: toneOf(difference) }, `${unit} ${kernel.points[step - 1][metric]} \u2192 ${point[metric]}`);
  }
  for (const line of point.why) add(card, "p", {}, line);
}

function matchingKernels() {
  const words = /** @type {HTMLInputElement} */ (byId("filter")).value.toLowerCase().split(/\s+/);
  const { column, descending } = view;
  return data.kernels
    .filter((kernel) => words.every((word) => `${kernel.name} ${kernel.source} ${kernel.arch}`.toLowerCase().includes(word)))
    .sort((one, other) => {
      const [a, b] = [column.value(one) ?? -Infinity, column.value(other) ?? -Infinity];
      return Number(one.removed) - Number(other.removed) || (a === b ? 0 : a < b === descending ? 1 : -1);
    });
}

/** @param {Kernel} kernel */
function drawRow(kernel) {
  const row = add(byId("rows"), "tr", { class: `${kernel === view.kernel ? "chosen" : ""} ${kernel.removed ? "removed" : ""}`, tabindex: 0 });
  const [name, , history, registers, step, spills] = columns.map((column) => add(row, "td", {}, String(column.value(kernel) ?? "?")));
  const difference = Number(step.textContent);
  name.setAttribute("title", `${kernel.name}\n${kernel.source}`);
  history.replaceChildren();
  drawSparkline(history, kernel);
  step.textContent = difference === 0 ? "" : `${difference > 0 ? "+" : ""}${difference}`;
  step.className = toneOf(difference);
  registers.className = (latest(kernel).registers ?? 0) > (kernel.budget ?? Infinity) ? "worse" : "";
  spills.className = (latest(kernel).spills ?? 0) > 0 ? "worse" : "";
  const select = () => {
    byId("rows").querySelector(".chosen")?.classList.remove("chosen");
    row.classList.add("chosen");
    choose(kernel, kernel.points.length - 1);
  };
  row.addEventListener("click", select);
  row.addEventListener("focus", select);
}

function drawTable() {
  byId("columns").replaceChildren();
  for (const column of columns) {
    const cell = add(byId("columns"), "th", column === view.column ? { "aria-sort": view.descending ? "descending" : "ascending" } : {});
    add(cell, "button", { type: "button" }, column.title).addEventListener("click", () => {
      view.descending = column === view.column ? !view.descending : columns.indexOf(column) > 1;
      view.column = column;
      drawTable();
    });
  }
  const kernels = matchingKernels();
  byId("rows").replaceChildren();
  kernels.slice(0, view.shown).forEach(drawRow);
  byId("more").hidden = kernels.length <= view.shown;
  byId("more").textContent = `Show more (${kernels.length - view.shown} left)`;
  byId("summary").textContent = `${kernels.length} of ${data.kernels.length} kernels at ${data.tip.slice(0, 7)}, build '${data.build}'`;
}

/** @param {Kernel} kernel @param {number} step */
function choose(kernel, step) {
  Object.assign(view, { kernel, step });
  drawDetail();
}

document.title = byId("title").textContent = `${data.project}: GPU registers`;
byId("filter").addEventListener("input", () => {
  view.shown = rowsAtOnce;
  drawTable();
});
byId("more").addEventListener("click", () => {
  view.shown *= 2;
  drawTable();
});
const [first] = matchingKernels();
choose(first, first.points.length - 1);
drawTable();
