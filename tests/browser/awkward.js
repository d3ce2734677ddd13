// A merge of two rises, a new kernel that spills, a rise that was undone, and an ignored source: node awkward.js PAGE MERGE
"use strict";
const assert = require("assert");
const { withPage } = require("./browser.js");

const focused = (page) => page.value("document.activeElement.dataset.focus?.split(' ')[0]");

withPage(process.argv[2], async (page) => {
  assert.deepEqual(await page.texts(".change .kernel"), ["fresh", "proved", "other", "twice", "undone"]);
  const [fresh, , merge, undone] = await page.texts(".change");
  assert.match(fresh, /^Add one that spills.*new.*spills/);
  assert.match(merge, new RegExp(`^merge ${process.argv[3].slice(0, 7)} .* with 2 commits.*Second, by Sider.*First, by Sider`));
  assert.doesNotMatch(merge, /Merger/);
  assert.match(undone, /\(now registers \d+/);
  const withProof = (await page.texts(".change li")).filter((text) => text.includes("bisect found"));
  assert.deepEqual(withProof.map((text) => text.slice(0, 6)), ["proved"]);

  await page.filter(process.argv[3].slice(0, 8));
  assert.deepEqual(await page.texts(".change .kernel"), ["twice"]);
  assert.deepEqual(await page.texts("#facts a"), ["twice.cu:1"]);
  await page.click("#charts circle");
  assert.equal(await focused(page), "steps");

  await page.filter("generated");
  assert.match(await page.text("#facts"), /ignored\.h/);
  assert.deepEqual(await page.texts("#facts a"), ["includer.cu"]);

  await page.filter("cu");
  await page.resize(390, 800);
  await page.click("#list [data-step]", 1);
  await page.back();
  assert.equal(await focused(page), "changes");
});
