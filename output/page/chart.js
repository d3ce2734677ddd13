// @ts-check
// A kernel's metrics over its entries.

/** A level for each point, broken where the value is unknown.
 * @param {(number | null)[]} values @param {(at: number) => number} x @param {(value: number) => number} y */
function stepPath(values, x, y) {
  return values.map((value, at) => {
    if (value === null) return "";
    const start = values[at - 1] == null ? `M${x(at)} ${y(value)}` : `V${y(value)}`;
    return `${start}H${x(at + 1)}`;
  }).join("");
}

/** @param {Element} cell @param {Kernel} kernel */
function drawSparkline(cell, kernel) {
  const values = kernel.points.slice(-30).map((point) => point.registers);
  const known = values.flatMap((value) => value ?? []);
  const [least, most] = [Math.min(...known), Math.max(...known)];
  const y = (/** @type {number} */ value) => (most > least ? 16 - (14 * (value - least)) / (most - least) : 9);
  const d = stepPath(values, (at) => (at * 64) / values.length, y);
  add(add(cell, "svg", { width: 64, height: 18, "aria-hidden": "true" }), "path", { class: "curve", d });
}

/** Round values from at most `least` to at least `most`, at least two.
 * @param {number} least @param {number} most @param {number} count */
function scaleFor(least, most, count) {
  const spacing = 2 ** Math.ceil(Math.log2(Math.max((most - least) / count, 1)));
  const ticks = [Math.floor(least / spacing) * spacing];
  while (ticks.length < 2 || ticks[ticks.length - 1] < most) ticks.push(ticks[ticks.length - 1] + spacing);
  return ticks;
}

/** A click goes to the nearest dot if one is close, and else to the entry under it.
 * @param {Element} svg @param {Kernel} kernel @param {{at: number, x: number, y: number}[]} dots
 * @param {(x: number) => number} entryAt */
function followClicks(svg, kernel, dots, entryAt) {
  svg.addEventListener("click", (event) => {
    const frame = svg.getBoundingClientRect();
    const { clientX, clientY } = /** @type {MouseEvent} */ (event);
    const [x, y] = [clientX - frame.left, clientY - frame.top];
    const distance = (/** @type {{x: number, y: number}} */ dot) => Math.hypot(dot.x - x, dot.y - y);
    const [nearest] = dots.filter((dot) => distance(dot) <= 8).sort((one, other) => distance(one) - distance(other));
    const at = nearest?.at ?? Math.min(Math.max(entryAt(x), 0), kernel.points.length - 1);
    /** @type {HTMLElement} */ (byId("steps").querySelectorAll("a")[kernel.points.length - 1 - at]).focus({ preventScroll: true });
    location.hash = addressOf({ kernel, at });
  });
}

/** The list of entries is its equal for the keyboard.
 * @param {HTMLElement} parent @param {Entry} chosen @param {Metric} metric @param {string} title */
function drawChart(parent, chosen, metric, title) {
  const { kernel } = chosen;
  const isMain = metric === "registers";
  const values = kernel.points.map((point) => point[metric]);
  const known = values.flatMap((value) => value ?? []);
  if (known.length === 0 || (!isMain && known.every((value) => value === 0))) return;

  const [width, height] = [parent.clientWidth, isMain ? 220 : 104];
  const box = { left: 44, right: width - 68, top: 30, bottom: height - (isMain ? 22 : 8) };
  const reach = known.concat(isMain ? kernel.budget ?? [] : [0]);
  const margin = isMain ? 3 : 0;
  const ticks = scaleFor(Math.max(Math.min(...reach) - margin, isMain ? 0 : -Infinity), Math.max(...reach) + margin, isMain ? 5 : 2);
  const [least, most] = [ticks[0], ticks[ticks.length - 1]];
  const band = (box.right - box.left) / values.length;
  const x = (/** @type {number} */ at) => box.left + at * band;
  const y = (/** @type {number} */ value) => box.bottom - ((value - least) * (box.bottom - box.top)) / (most - least);

  const svg = add(parent, "svg", { width, height, role: "img", "aria-label": title, "data-metric": metric });
  const rule = (/** @type {number} */ value, /** @type {string} */ kind) =>
    add(svg, "line", { class: kind, x1: box.left, x2: box.right, y1: y(value), y2: y(value) });
  add(svg, "text", { class: "heading", x: 0, y: 16 }, title);
  add(svg, "rect", { class: "chosen", x: x(chosen.at), y: box.top, width: Math.max(band, 2), height: box.bottom - box.top });
  for (const tick of ticks) {
    rule(tick, "axis");
    add(svg, "text", { class: "tick", x: box.left - 8, y: y(tick) + 4, "text-anchor": "end" }, String(tick));
  }
  let lastLabel = -Infinity;
  for (const [registers, text] of isMain ? kernel.limits : []) {
    if (registers < least || registers > most) continue;
    rule(registers, "occupancy");
    if (y(registers) - lastLabel < 12) continue;
    lastLabel = y(registers);
    add(svg, "text", { x: box.right + 6, y: lastLabel + 4 }, text);
  }
  if (isMain && kernel.budget !== null) {
    rule(kernel.budget, "budget");
    add(svg, "text", { class: "budget", x: box.right, y: y(kernel.budget) + 13, "text-anchor": "end" }, `budget ${kernel.budget}`);
  }
  for (let at = 0; isMain && x(at) + 66 < width && at < values.length; at += Math.ceil(80 / band)) {
    add(svg, "text", { x: x(at), y: height - 6 }, commitOf(kernel.points[at].commit).date);
  }
  add(svg, "path", { class: "curve", d: stepPath(values, x, y) });

  const dots = values.flatMap((value, at) =>
    (value === null || (at > 0 && growth({ kernel, at }, metric) === 0) ? [] : [{ at, x: x(at), y: y(value) }]));
  for (const dot of dots) {
    add(svg, "circle", { class: toneOf(growth({ kernel, at: dot.at }, metric)), cx: dot.x, cy: dot.y, r: band < 8 ? 2.5 : 3.5 });
    if (band > 26 || dot.at === chosen.at) add(svg, "text", { class: "value", x: dot.x + 6, y: dot.y - 5 }, String(values[dot.at]));
  }
  followClicks(svg, kernel, dots, (position) => Math.floor((position - box.left) / band));
}
