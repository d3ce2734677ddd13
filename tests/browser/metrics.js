// Rises in several metrics, and what bisect proved of them: node metrics.js PAGE
"use strict";
const assert = require("assert");
const { withPage } = require("./browser.js");

withPage(process.argv[2], async (page) => {
  await page.filter("capped");
  assert.equal(await page.text("#step .subject"), "Loosen");
  assert.match(await page.text("#step"), /its latest rise in registers/);
  assert.match(await page.text(".change"), /^Spill.*its latest rise in spills/);

  await page.filter("tiled");
  assert.match(await page.text(".change small"), /shared memory (now )?allows .*blocks per SM/);
  assert.match(await page.text(".change .count"), /1 with less occupancy/);

  await page.filter("paired");
  assert.match(await page.text("#step"), /For registers \d+ -> \d+, bisect found a joint cause/);
});
