// Links from an older page, in one that was made after renames: node links.js PAGE OLDER_PAGE
"use strict";
const assert = require("assert");
const { withPage } = require("./browser.js");

const [file, older] = process.argv.slice(2);
// From a page that version 0.2 made of blur(float*) and gone(float*) in a.cu.
const releasedKeys = { blur: "c6562d74ec7b", gone: "7758e4f99f58" };

withPage(older, async (page) => {
  await page.click("#kernels");
  const links = await page.value("[...document.querySelectorAll('#rows a')].map((link) => link.hash)");
  const opened = async (where, hash) => {
    await page.visit(where, hash);
    return [await page.text("#notice"), await page.text("#step .metrics")];
  };
  assert.equal(new Set(links).size, 4);
  for (const link of links) assert.deepEqual(await opened(file, link), await opened(older, link), link);

  for (const [name, key] of Object.entries(releasedKeys)) {
    await page.visit(file, `#kernel=${key}`);
    assert.match(await page.text("#name"), new RegExp(`^${name}`));
  }
  await page.visit(file, `#kernel=${releasedKeys.blur}&commit=1234567`);
  assert.match(await page.text("#notice"), /no change of blur at 1234567/);
  for (const [hash, notice] of [["#kernel=0123456789ab", /not in this page/], ["#kernel=twin", /fits 2 kernels/], ["#commit=1234567", /No change/]]) {
    await page.visit(file, hash);
    assert.match(await page.text("#notice"), notice);
    assert.ok(await page.value("document.getElementById('detail').hidden"), hash);
  }
});
