// @ts-check
// The address: what it holds, and which kernel it means, also when it comes from an older page.

/** `order` is that of the commits. `sort` is a column of the table, after a "-" if it descends.
 * @typedef {{view: string, filter: string, order: string, sort: string, kernel: string, commit: string, nth: string}} Address */

/** @returns {Address} */
function currentAddress() {
  const values = new URLSearchParams(location.hash.slice(1));
  const names = ["view", "filter", "order", "sort", "kernel", "commit", "nth"];
  return /** @type {Address} */ (Object.fromEntries(names.map((name) => [name, values.get(name) ?? ""])));
}

/** @param {Partial<Address>} changes */
function addressWith(changes) {
  return `#${new URLSearchParams(Object.entries({ ...currentAddress(), ...changes }).filter(([, value]) => value))}`;
}

/** @type {Map<string, Kernel[]>} */
const kernelsByKey = new Map();
for (const kernel of data.kernels) {
  for (const key of new Set(kernel.keys)) kernelsByKey.set(key, [...kernelsByKey.get(key) ?? [], kernel]);
}

/** The key that the kernel had then. If another kernel has that too, its metrics follow, and then its number among equals.
 * @param {Entry} entry */
function keyOf(entry) {
  const point = pointOf(entry);
  const namesakes = kernelsByKey.get(point.key) ?? [];
  if (namesakes.length < 2) return point.key;
  const metricsOf = (/** @type {Point} */ one) => [one.registers, one.spills, one.stack, one.shared].join("-");
  const equals = namesakes.filter((kernel) =>
    kernel.points.some((other) => other.commit === point.commit && metricsOf(other) === metricsOf(point)));
  return `${point.key}.${metricsOf(point)}.${equals.indexOf(entry.kernel)}`;
}

/** One commit can have several entries of a kernel, as when it was built with other flags.
 * @param {Entry} entry */
function addressOf(entry) {
  const { commit } = pointOf(entry);
  const nth = entry.kernel.points.slice(0, entry.at).filter((point) => point.commit === commit).length;
  return addressWith({ kernel: keyOf(entry), commit: commit.slice(0, 12), nth: nth > 0 ? String(nth) : "" });
}

/** What a link opens, and what is to be said if that is not just what it names. It never picks among several kernels.
 * @param {Address} address @returns {{entry?: Entry, notice: string}} */
function linkedEntry(address) {
  const entriesAtCommit = (/** @type {Kernel} */ kernel) =>
    entriesOf(kernel).filter((entry) => address.commit !== "" && pointOf(entry).commit.startsWith(address.commit));
  let kernels = kernelsByKey.get(address.kernel.split(".")[0]) ?? data.kernels.filter(({ name }) => name === address.kernel);
  /** @type {((kernel: Kernel) => boolean)[]} */
  const tests = [
    (kernel) => entriesAtCommit(kernel).length > 0,
    (kernel) => entriesAtCommit(kernel).some((entry) => keyOf(entry) === address.kernel),
  ];
  for (const test of tests) {
    if (kernels.some(test)) kernels = kernels.filter(test);
  }
  if (kernels.length === 0) return { notice: "The kernel of this link is not in this page. The page may be for another range, build or set of kernels." };
  if (kernels.length > 1) return { notice: `This link fits ${kernels.length} kernels named ${kernels[0].short}. Choose one from the list.` };
  const entry = entriesAtCommit(kernels[0])[Number(address.nth)];
  if (entry) return { entry, notice: "" };
  const notice = address.commit ? `This page has no change of ${kernels[0].short} at ${shortId(address.commit)}, so it shows the latest.` : "";
  return { entry: lastOf(kernels[0]), notice };
}
