// @ts-check
// Draws what the address says. Every click changes the address, so a link, a reload and Back all work.

const filterBox = /** @type {HTMLInputElement} */ (byId("filter"));
const isNarrow = matchMedia("(max-width: 900px)");
/** One spell of typing makes one entry in the browser's history. */
let isTyping = false;
/** Whether the address is changing by a click or a key in the page, and not by a link from outside. */
let isOwnMove = false;

function drawHeader() {
  document.title = byId("title").textContent = `${data.project}: GPU registers`;
  const summary = byId("summary");
  const removed = data.kernels.filter((kernel) => kernel.removed).length;
  summary.append(`${countOf(data.kernels.length - removed, "kernel")} at `);
  addCommitId(summary, data.tip);
  if (removed > 0) summary.append(`, and ${removed} removed earlier`);
  summary.append(`, build '${data.build}'${data.from ? `; only the commits after ${shortId(data.from)}` : ""}`);
  if (data.unmeasured > 0) {
    add(summary, "strong", { class: "worse" }, ` That commit is not measured for ${countOf(data.unmeasured, "unit")}, so older results are shown for those.`);
  }
  if (data.uncommitted) add(summary, "strong", {}, " There is uncommitted work, which this page does not show.");
}

/** The entry that the address names; else the first of the list.
 * @param {Address} address @param {Kernel[]} kernels @param {Entry[]} listed @returns {{entry?: Entry, notice: string}} */
function chosenEntry(address, kernels, listed) {
  if (address.kernel) {
    const linked = linkedEntry(address);
    if (!linked.entry || kernels.includes(linked.entry.kernel)) return linked;
    return { entry: linked.entry, notice: `The filter hides ${linked.entry.kernel.short} from the list.` };
  }
  if (address.commit) {
    const entry = listed.find((one) => [pointOf(one).commit, ...commitWords(pointOf(one)).ids].some((id) => id.startsWith(address.commit)));
    return { entry, notice: entry ? "" : `No change at ${shortId(address.commit)} is listed here.` };
  }
  // A search opens on the rise in registers that `blame` names, though an older commit may have done more harm.
  const first = listed[0];
  const blamed = address.filter && first ? lastEntry(first.kernel, "registers", (difference) => difference > 0) : 0;
  return { entry: listed.find((entry) => blamed > 0 && entry.kernel === first.kernel && entry.at === blamed) ?? first, notice: "" };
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
  const changes = sortedChanges(entries, address.filter.trim() !== "");
  const showsTable = address.view === "kernels" || (address.view === "" && changes.length === 0);
  // A kernel that was found by a commit opens on that commit.
  const lastFound = new Map(entries.map((entry) => [entry.kernel, entry]));
  const rows = sortedKernels(kernels).map((kernel) => lastFound.get(kernel) ?? lastOf(kernel));
  const { entry: chosen, notice } = chosenEntry(address, kernels, showsTable ? rows : changes.flatMap((change) => change.entries));

  byId("notice").textContent = notice;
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
      drawCards(list, changes, chosen);
    }
    drawDetail(chosen);
  });
}


filterBox.addEventListener("input", () => {
  const address = addressWith({ filter: filterBox.value, kernel: "", commit: "", nth: "" });
  if (isTyping) {
    history.replaceState(null, "", address);
  } else {
    history.pushState(null, "", address);
  }
  isTyping = true;
  shown.pages = 1;
  draw();
});
addEventListener("hashchange", () => {
  isTyping = false;
  draw();
  if (document.activeElement === byId("name") && opened.hash && location.hash !== opened.hash) {
    returnToList();
  } else if (!isOwnMove) {
    revealLinked();
  }
  isOwnMove = false;
});
addEventListener("resize", draw);

/** On a narrow screen the detail is below the list. */
function revealLinked() {
  const { kernel, commit } = currentAddress();
  if (byId("notice").textContent) {
    scrollTo(0, 0);
  } else if (kernel && isNarrow.matches) {
    byId("detail").scrollIntoView();
  } else if (kernel || commit) {
    byId("list").querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
  }
}

const opened = { hash: "", focus: "" };
addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a[href^='#'], #charts") : null;
  isOwnMove = link !== null && (!(link instanceof HTMLAnchorElement) || link.hash !== location.hash);
  const isByKey = event.detail === 0 && event.isTrusted;
  if (!(link instanceof HTMLAnchorElement) || !link.matches("#list [data-step]") || !(isNarrow.matches || isByKey)) return;
  [opened.hash, opened.focus] = [link.hash, link.dataset.focus ?? ""];
  setTimeout(() => byId("name").focus());
});

function returnToList() {
  const link = /** @type {HTMLElement | null} */ (byId("list").querySelector(`[data-focus="${opened.focus}"]`) ??
    byId("list").querySelector("[aria-current]"));
  opened.hash = "";
  (link ?? filterBox).focus();
}
byId("back").addEventListener("click", returnToList);

addEventListener("keydown", (event) => {
  const focused = /** @type {HTMLElement} */ (event.target);
  const move = { ArrowDown: 1, ArrowUp: -1, Enter: focused === filterBox ? 1 : 0 }[event.key];
  if (event.key === "/" && focused !== filterBox) {
    event.preventDefault();
    filterBox.focus();
  } else if (event.key === "Escape" && focused.closest("#detail")) {
    returnToList();
  } else if (move && (focused === filterBox || focused.hasAttribute("data-step"))) {
    event.preventDefault();
    const links = [...(focused.closest("#steps") ?? byId("list")).querySelectorAll("a[data-step]")];
    const next = /** @type {HTMLAnchorElement | undefined} */ (links[links.indexOf(focused) + move]);
    next?.focus();
    isOwnMove = next !== undefined && next.hash !== location.hash;
    if (next) location.replace(next.href);
  }
});

history.scrollRestoration = "manual";
drawHeader();
draw();
revealLinked();
