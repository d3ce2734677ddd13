// The page of 5,000 kernels, one of which has 120 steps: node volume.js PAGE SUBJECT
"use strict";
const assert = require("assert");
const { withPage } = require("./browser.js");

withPage(process.argv[2], async (page) => {
  assert.equal(await page.text(".change .subject"), process.argv[3]);
  assert.equal(await page.value("document.querySelectorAll('img').length"), 0);

  await page.click("#kernels");
  await page.click("th.name button");
  assert.deepEqual((await page.texts("#rows a")).slice(0, 11), ["busy", ...Array.from({ length: 10 }, (_, at) => `k${at + 1}`)]);
  await page.click(".more button");
  assert.equal(await page.value("document.activeElement.textContent"), "k200");
  await page.filter("k49");
  assert.deepEqual(await page.texts("#rows a"), ["k49"]);
  await page.filter("K4999 sm_80");
  assert.equal(await page.text("text.budget"), "budget 48");

  await page.filter("busy");
  assert.equal((await page.texts("#charts circle")).length, 120);
  for (const dot of [1, 2, 59, 60, 61, 118, 119]) {
    await page.click("#charts circle", dot);
    assert.equal(await page.text("#step .subject"), `step ${dot}`);
  }
});
