// 2,000 kernels and 152 commits, of which "Widen" raised 420: node scale.js PAGE
"use strict";
const assert = require("assert");
const { withPage } = require("./browser.js");

const file = process.argv[2];
const chosenLink = "document.querySelector('#list a[aria-current]')";

/** The least contrast of any text on the chosen row, as WCAG reckons it. */
function leastContrast() {
  const luminance = (colour) => colour.match(/\d+/g).slice(0, 3).map((part) => part / 255)
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4))
    .reduce((sum, part, at) => sum + part * [0.2126, 0.7152, 0.0722][at], 0.05);
  const row = document.querySelector("tr.chosen, #list li a[aria-current]");
  const back = luminance(getComputedStyle(row).backgroundColor);
  const ratios = [...row.querySelectorAll("span, small, a")].map((text) => luminance(getComputedStyle(text).color) / back);
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}

withPage(file, async (page) => {
  assert.match(await page.text("#summary"), /uncommitted work/);
  assert.equal(await page.text("#commits-count"), "152");
  assert.deepEqual((await page.texts(".change .subject")).slice(0, 1), ["Widen"]);
  assert.equal(await page.text(".change .count"), "420 kernels rose: 420 with less occupancy");

  await page.click("#order button", 1);
  assert.deepEqual((await page.texts(".change .subject")).slice(0, 2), ["Nudge", "Widen"]);
  assert.match(await page.text(".change small"), /^same occupancy/);
  await page.click("#order button", 2);
  await page.load("Page.reload");
  assert.deepEqual((await page.texts(".change .subject")).slice(0, 2), ["small 150", "small 149"]);
  for (let count = 0; count < 5; ++count) await page.click(".more button");
  const subjects = await page.texts(".change .subject");
  assert.deepEqual([subjects.length, new Set(subjects).size], [152, 152]);

  // A link to a kernel that is folded away in a card far down.
  await page.filter("k400");
  await page.click("#list [data-step]");
  const link = (await page.value("location.hash")).replace("&filter=k400", "").replace("filter=k400&", "");
  await page.visit(file, link);
  assert.equal(await page.value(`${chosenLink}.querySelector(".kernel").textContent`), "k400");
  assert.ok(await page.isInSight(chosenLink));
  await page.resize(390, 800);
  for (const hash of [link, `${link}&view=kernels&sort=name`]) {
    await page.visit(file, hash);
    assert.equal(await page.text("#name"), "k400");
    assert.ok(await page.isInSight("document.getElementById('name')"), hash);
    await page.click("#back");
    assert.ok(await page.isInSight(chosenLink), hash);
  }

  await page.resize(1280, 600);
  await page.visit(file, "#view=kernels");
  await page.click("th.name button");
  await page.load("Page.reload");
  assert.deepEqual((await page.texts("#rows a")).slice(0, 2), ["k1", "k2"]);
  await page.click("#rows a", 40);
  for (let count = 0; count < 25; ++count) {
    await page.press("ArrowUp");
    assert.ok(await page.isInSight("document.activeElement"), `after ${count} keys`);
  }
  await page.press("Enter");
  assert.deepEqual(await page.value("[document.activeElement.id, document.activeElement.textContent]"), ["name", "k16"]);
  await page.press("Escape");
  assert.equal(await page.value("document.activeElement.tagName + document.activeElement.textContent"), "Ak16");

  for (const value of ["light", "dark"]) {
    await page.send("Emulation.setEmulatedMedia", { features: [{ name: "prefers-color-scheme", value }] });
    for (const view of ["#commits", "#kernels"]) {
      await page.click(view);
      assert.ok(await page.value(`(${leastContrast})()`) >= 4.5, `${value} ${view}`);
    }
  }
});
