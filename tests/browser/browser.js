// Drives headless Chromium over its debugging pipe, with real clicks and keys.
"use strict";
const { spawn } = require("child_process");
const fs = require("fs");
const os = require("os");
const path = require("path");

const keyCodes = { Tab: 9, Enter: 13, Escape: 27, ArrowUp: 38, ArrowDown: 40, "/": 191 };

class Browser {
  constructor() {
    this.profile = fs.mkdtempSync(path.join(os.tmpdir(), "browser-"));
    const options = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
      "--disable-component-update", "--disable-sync", "--remote-debugging-pipe", `--user-data-dir=${this.profile}`];
    if (process.getuid() === 0) options.push("--no-sandbox");
    this.process = spawn("chromium", options, { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
    this.waiting = [];
    this.errors = [];
    let unread = "";
    this.process.stdio[4].setEncoding("utf8").on("data", (text) => {
      const messages = (unread + text).split("\0");
      unread = messages.pop();
      for (const message of messages.map((one) => JSON.parse(one))) {
        if (message.method === "Runtime.exceptionThrown") this.errors.push(message.params.exceptionDetails.exception.description);
        if (message.method === "Page.loadEventFired") this.loaded?.();
        this.waiting[message.id]?.(message);
      }
    });
  }

  async send(method, params = {}) {
    const reply = await new Promise((resolve) => {
      const id = this.waiting.push(resolve) - 1;
      this.process.stdio[3].write(`${JSON.stringify({ id, method, params, sessionId: this.session })}\0`);
    });
    if (reply.error) throw new Error(`${method}: ${reply.error.message}`);
    return reply.result;
  }

  async open(file) {
    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
    this.session = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    await this.send("Page.enable");
    await this.send("Runtime.enable");
    await this.resize(1024, 768);
    await this.load("Page.navigate", { url: `file://${path.resolve(file)}` });
  }

    /** As from a link in a mail: a fresh load of that file with that address. */
  async visit(file, hash) {
    await this.load("Page.navigate", { url: "about:blank" });
    await this.load("Page.navigate", { url: `file://${path.resolve(file)}${hash}` });
  }

  /** Whether the element is in the window, and no other covers its top. */
  isInSight(element) {
    return this.value(`((element, box) => element.contains(document.elementFromPoint(box.x + 2, box.y + 2)))(${element}, ${element}.getBoundingClientRect())`);
  }

  async load(method, params) {
    const loaded = new Promise((resolve) => { this.loaded = resolve; });
    await this.send(method, params);
    await loaded;
  }

  /** The value of an expression in the page, once what is pending has been drawn. */
  async value(expression) {
    const settled = `new Promise((done) => requestAnimationFrame(() => setTimeout(done))).then(() => (${expression}))`;
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", { expression: settled, awaitPromise: true, returnByValue: true });
    if (exceptionDetails) throw new Error(`${expression}: ${exceptionDetails.exception.description}`);
    return result.value;
  }

  texts(selector) {
    return this.value(`[...document.querySelectorAll(${JSON.stringify(selector)})].map((element) => element.textContent)`);
  }

  async text(selector) {
    return (await this.texts(selector))[0];
  }

  async click(selector, number = 0) {
    const element = `document.querySelectorAll(${JSON.stringify(selector)})[${number}]`;
    await this.value(`${element}.scrollIntoView({ block: "nearest" })`);
    const box = await this.value(`${element}.getBoundingClientRect().toJSON()`);
    const mouse = { x: box.x + box.width / 2, y: box.y + box.height / 2, button: "left", clickCount: 1 };
    for (const type of ["mousePressed", "mouseReleased"]) await this.send("Input.dispatchMouseEvent", { type, ...mouse });
    await this.value("0");
  }

  async press(key) {
    const event = { key, windowsVirtualKeyCode: keyCodes[key], text: key === "Enter" ? "\r" : undefined };
    for (const type of ["keyDown", "keyUp"]) await this.send("Input.dispatchKeyEvent", { type, ...event });
    await this.value("0");
  }

  async filter(text) {
    await this.click("#filter");
    await this.value("document.activeElement.select()");
    await this.send("Input.insertText", { text });
  }

  back() {
    return this.value("new Promise((done) => { addEventListener('hashchange', () => done()); history.back(); })");
  }

  resize(width, height) {
    return this.send("Emulation.setDeviceMetricsOverride", { width, height, deviceScaleFactor: 1, mobile: false });
  }

  async close() {
    const ended = new Promise((resolve) => this.process.on("exit", resolve));
    this.session = undefined;
    this.send("Browser.close");
    await ended;
    fs.rmSync(this.profile, { recursive: true, force: true, maxRetries: 20 });
  }
}

/** Runs `use` on the page, and fails on any error of its script. */
async function withPage(file, use) {
  const browser = new Browser();
  try {
    await browser.open(file);
    await use(browser);
  } finally {
    await browser.close();
  }
  if (browser.errors.length > 0) throw new Error(browser.errors.join("\n"));
}

module.exports = { withPage };
