// The page of a history with a merge and a gap, held against blame: node team.js PAGE BLAME.json
"use strict";
const assert = require("assert");
const { withPage } = require("./browser.js");

const { findings } = JSON.parse(require("fs").readFileSync(process.argv[3]));
const findingOf = (name) => findings.find((finding) => finding.after.name === name);
const hasFocus = (page) => page.value("document.activeElement !== document.body");

withPage(process.argv[2], async (page) => {
  // It opens on what blame says, in blame's order, and then on a rise in shared memory that cost nothing.
  assert.match(await page.text("#summary"), /^3 kernels at .*not measured for 1 unit/);
  assert.doesNotMatch(await page.text("#summary"), /uncommitted/);
  assert.deepEqual(await page.texts(".change .kernel"), [...findings.map((finding) => finding.after.name), "merged"]);
  const cards = await page.texts(".change");
  findings.forEach((finding, at) => assert.ok(cards[at].includes(`${finding.before.registers} \u2192 ${finding.after.registers}`), cards[at]));

  const merged = findingOf("merged");
  await page.filter(merged.commit.slice(0, 8));
  assert.deepEqual(await page.texts(".change .subject"), [merged.subject]);
  assert.match(await page.text("#step"), new RegExp(`by ${merged.author}, .*merged in ${merged.merged_in.slice(0, 7)}.*For registers ${merged.before.registers} -> ${merged.after.registers}, bisect found one cause.*a.cu:.*why: `, "s"));
  const links = await page.value("[...document.querySelectorAll('#step a')].map((link) => link.href)");
  assert.equal(links[0], `https://github.com/team/flow/commit/${merged.commit}`);
  assert.match(links[2], new RegExp(`/blob/${merged.merged_in}/a.cu#L${merged.proven[0].hunks[0].line}$`));

  await page.filter("one of the gap");
  assert.equal(findingOf("gapped").commit, null);
  assert.match(await page.text(".change .subject"), new RegExp(`^one of ${findingOf("gapped").candidates.length} commits in `));
  assert.equal(await page.text("#name"), "gapped");
  assert.match(await page.text(".change .dates"), /^\d{4}-\d\d-\d\d/);

  // A later change of shared memory does not hide the rise.
  await page.filter("*ged");
  await page.click("#kernels");
  assert.deepEqual(await page.texts("#rows .step"), [`+${merged.after.registers - merged.before.registers}`]);
  assert.ok((await page.texts("#charts [data-metric=shared] .tick")).length >= 2);

  await page.click("#steps a", 1);
  assert.equal(await page.text("#step .subject"), merged.subject);
  await page.load("Page.reload");
  assert.equal(await page.text("#step .subject"), merged.subject);
  assert.equal(await page.value("document.getElementById('filter').value"), "*ged");
  await page.back();
  assert.equal(await page.text("#step .subject"), "Tile it");

  // By keyboard alone.
  await page.filter("a.cu");
  await page.press("ArrowDown");
  const first = await page.text("#name");
  await page.press("ArrowDown");
  assert.notEqual(await page.text("#name"), first);
  const reached = new Set();
  for (let count = 0; count < 12 && !reached.has("steps"); ++count) {
    await page.press("Tab");
    reached.add(await page.value("document.activeElement.dataset.focus?.split(' ')[0]"));
  }
  assert.ok(reached.has("steps"));
  await page.press("Enter");
  assert.ok(await hasFocus(page));
  await page.press("/");
  for (let count = 0; count < 2; ++count) await page.press(count === 0 ? "Tab" : "Enter");
  assert.equal(await page.value("document.activeElement.parentNode.getAttribute('aria-sort')"), "ascending");

  await page.resize(390, 800);
  for (const view of ["#kernels", "#commits"]) {
    await page.click(view);
    assert.ok(await page.value("document.documentElement.scrollWidth <= 390"), view);
    assert.ok(await page.value("document.querySelector('#list [data-step]').getBoundingClientRect().bottom < 800"), view);
  }
  await page.click("#list [data-step]");
  assert.ok(await page.value("document.getElementById('name').getBoundingClientRect().top < 800"));
});
