// @ts-check
// One kernel: where it is, its charts, the chosen entry, and the list of all.

/** @param {Kernel} kernel */
function headingOf(kernel) {
  const isOverloaded = data.kernels.some((other) => other.name === kernel.name && other.parameters !== kernel.parameters);
  return isOverloaded ? kernel.name + kernel.parameters : kernel.name;
}

/** @param {Kernel} kernel */
function drawFacts(kernel) {
  const facts = byId("facts");
  const place = add(facts, "p");
  if (kernel.file && kernel.file !== kernel.source) {
    addPlace(place, kernel.holds_file ? data.tip : "", kernel.file, kernel.line);
    place.append(", compiled in ");
  }
  addPlace(place, kernel.holds_source && !kernel.removed ? data.tip : "", kernel.source, kernel.file === kernel.source ? kernel.line : 0);
  place.append(`${kernel.variant ? ` (${kernel.variant})` : ""}, ${kernel.arch}${kernel.removed ? ", removed since" : ""}`);
  add(facts, "p", {}, kernel.metrics.map(([metric, unit]) => `${latest(kernel)[metric] ?? "?"} ${unit}`).join(", "));
  add(facts, "p", {}, kernel.launch);
}

/** @param {Entry} entry */
function drawChosenEntry(entry) {
  const card = byId("step");
  const point = pointOf(entry);
  addOrigin(card, point);
  addMetrics(add(card, "p"), entry);
  const lines = [standingOf(entry), point.consequence || point.effect, ...(point.why ?? [])];
  for (const line of lines.filter(Boolean)) add(card, "p", {}, line);
  addProofs(card, point.proofs ?? []);
}

/** @param {Entry} chosen */
function drawEntries(chosen) {
  const { kernel } = chosen;
  for (let at = kernel.points.length - 1; at >= 0; --at) {
    const point = kernel.points[at];
    const link = addEntryLink(add(byId("steps"), "li"), { kernel, at }, "steps", at === chosen.at, "");
    addMetrics(link, { kernel, at });
    const subject = point.origin ? commitOf(point.commit).subject : firstEntryWords.toLowerCase();
    add(link, "span", { class: "faint" }, point.origin?.uncertain || `${shortId(point.commit)} ${subject}`);
    if (at === chosen.at) revealIn(byId("steps"), /** @type {HTMLElement} */ (link));
  }
}

/** Scrolls the list alone, and not the page.
 * @param {HTMLElement} list @param {HTMLElement} item */
function revealIn(list, item) {
  requestAnimationFrame(() => {
    const isOutside = item.offsetTop < list.scrollTop || item.offsetTop + item.offsetHeight > list.scrollTop + list.clientHeight;
    if (isOutside) list.scrollTop = item.offsetTop - list.clientHeight / 2;
  });
}

/** @param {Entry | undefined} chosen */
function drawDetail(chosen) {
  const scrolled = byId("steps").scrollTop;
  for (const id of ["facts", "charts", "step", "steps"]) byId(id).replaceChildren();
  byId("detail").hidden = !chosen;
  byId("name").textContent = chosen ? headingOf(chosen.kernel) : "";
  if (!chosen) return;
  drawFacts(chosen.kernel);
  drawChosenEntry(chosen);
  drawEntries(chosen);
  byId("steps").scrollTop = scrolled;
  for (const [metric, unit] of chosen.kernel.metrics) drawChart(byId("charts"), chosen, metric, unit);
}
