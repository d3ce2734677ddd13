// @ts-check
// Draws what the address says. Every click changes the address, so a link, a reload and Back all work.

const filterBox = /** @type {HTMLInputElement} */ (byId("filter"));
const isNarrow = matchMedia("(max-width: 900px)");

/** @param {number} count @param {string} noun */
const countOf = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function drawHeader() {
  document.title = byId("title").textContent = `${data.project}: GPU registers`;
  const summary = byId("summary");
  const removed = data.kernels.filter((kernel) => kernel.removed).length;
  summary.append(`${countOf(data.kernels.length - removed, "kernel")} at `);
  addCommitId(summary, data.tip);
  if (removed > 0) summary.append(` and ${removed} removed before`);
  summary.append(`, build '${data.build}'${data.from ? `; only the commits after ${shortId(data.from)}` : ""}`);
  if (data.unmeasured === 0) return;
  add(summary, "strong", { class: "worse" }, ` That commit is not measured for ${countOf(data.unmeasured, "unit")}; the figures of those are older.`);
}

/** The entry that the address names, if the filter leaves its kernel; else the first of the list.
 * @param {Address} address @param {Kernel[]} kernels @param {Entry[]} listed @returns {Entry | undefined} */
function chosenEntry(address, kernels, listed) {
  const isOfCommit = (/** @type {Entry} */ entry) => pointOf(entry).commit.startsWith(address.commit);
  const kernel = kernels.find(({ key, name }) => key === address.kernel || name === address.kernel);
  if (!kernel) return listed.find(isOfCommit) ?? listed[0];
  const entries = kernel.points.map((_, at) => ({ kernel, at }));
  return (address.commit ? entries.filter(isOfCommit)[Number(address.nth)] : undefined) ?? entries[entries.length - 1];
}

/** Where the focused element is gone after a redraw, whatever now stands in its place takes over.
 * @param {() => void} redraw */
function keepingFocus(redraw) {
  const stops = () => [...document.querySelectorAll("main a, main button")];
  const focused = document.activeElement;
  const place = focused ? stops().indexOf(focused) : -1;
  const key = focused?.getAttribute("data-focus");
  redraw();
  if (place < 0 || focused?.isConnected) return;
  const now = stops();
  const same = key && key !== "more" ? now.find((stop) => stop.getAttribute("data-focus") === key) : undefined;
  const next = /** @type {HTMLElement} */ (same ?? now[Math.min(place, now.length - 1)] ?? filterBox);
  next.focus({ preventScroll: true });
  if (document.activeElement !== next) filterBox.focus();
}

function draw() {
  const address = currentAddress();
  const { kernels, entries } = filtered(address.filter);
  const sections = sectionsOf(entries, address.filter.trim() !== "");
  const changes = sections.flatMap(([, listed]) => listed);
  const showsTable = address.view === "kernels" || (address.view === "" && changes.length === 0);
  // A kernel that was found by a commit opens on that commit.
  const lastFound = new Map(entries.map((entry) => [entry.kernel, entry]));
  const rows = sortedKernels(kernels).map((kernel) => lastFound.get(kernel) ?? { kernel, at: kernel.points.length - 1 });
  const chosen = chosenEntry(address, kernels, showsTable ? rows : changes.flatMap((change) => change.entries));

  if (filterBox.value !== address.filter) filterBox.value = address.filter;
  for (const [view, count] of Object.entries({ commits: changes.length, kernels: kernels.length })) {
    byId(view).setAttribute("href", addressWith({ view }));
    byId(view).setAttribute("aria-current", String((view === "kernels") === showsTable));
    byId(`${view}-count`).textContent = String(count);
  }
  keepingFocus(() => {
    const list = byId("list");
    list.replaceChildren();
    if (kernels.length === 0) {
      add(list, "p", {}, `Nothing matches '${address.filter}'.`);
    } else if (showsTable) {
      drawTable(list, rows, chosen);
    } else if (changes.length === 0) {
      add(list, "p", {}, "Nothing got worse in what is measured.");
    } else {
      drawChanges(list, sections, chosen);
    }
    drawDetail(chosen);
  });
}

// One entry of the browser's history for each spell of typing.
let isTyping = false;
filterBox.addEventListener("input", () => {
  const address = addressWith({ filter: filterBox.value, commit: "", nth: "" });
  if (isTyping) {
    history.replaceState(null, "", address);
  } else {
    history.pushState(null, "", address);
  }
  isTyping = true;
  lists.pages = 1;
  draw();
});
addEventListener("hashchange", () => {
  isTyping = false;
  draw();
  if (document.activeElement === byId("name") && location.hash !== opened.hash) returnToList();
});
addEventListener("resize", draw);

// On a narrow screen the detail is below the list.
const opened = { hash: "", focus: "" };
byId("list").addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("[data-step]") : null;
  if (!isNarrow.matches || !(link instanceof HTMLAnchorElement)) return;
  [opened.hash, opened.focus] = [link.hash, link.dataset.focus ?? ""];
  setTimeout(() => byId("name").focus());
});

function returnToList() {
  const link = /** @type {HTMLElement | null} */ (byId("list").querySelector(`[data-focus="${opened.focus}"]`) ??
    byId("list").querySelector("[aria-current]"));
  (link ?? filterBox).focus();
}
byId("back").addEventListener("click", returnToList);

addEventListener("keydown", (event) => {
  const focused = /** @type {HTMLElement} */ (event.target);
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "/" && focused !== filterBox) {
    event.preventDefault();
    filterBox.focus();
  } else if (move && (focused === filterBox || focused.hasAttribute("data-step"))) {
    event.preventDefault();
    const links = [...(focused.closest("#steps") ?? byId("list")).querySelectorAll("a[data-step]")];
    const next = /** @type {HTMLAnchorElement | undefined} */ (links[links.indexOf(focused) + move]);
    next?.focus();
    if (next) location.replace(next.href);
  }
});

drawHeader();
draw();
