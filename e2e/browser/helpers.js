// Starts `clip2le review`, and works its page as a user does.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("node:test").TestContext} TestContext */

export const command = process.env.CLIP2LE ?? "clip2le";

export function launchBrowser() {
  return chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });
}

/**
 * Starts a review, which ends with the test.
 * @param {TestContext} t
 * @param {string} flags
 * @param {string} limits is run first, in the same shell
 */
export async function startReview(t, flags, limits = "") {
  const words = ["review", ...flags.split(" "), "--no-recode", "--no-browser", "--quiet"];
  const server = spawn("sh", ["-c", `${limits}\nexec "$@"`, "sh", command, ...words], { stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(server, "exit");
  t.after(() => server.kill());
  for await (const address of createInterface(server.stdout)) return { server, address, ended };
  throw new Error("the review printed no address");
}

/**
 * Opens a tab. A script's error, a breach of the content security policy or a request to another address fails the test.
 * @param {TestContext} t
 * @param {import("playwright-core").Browser} browser
 * @param {string} address
 * @param {import("playwright-core").BrowserContextOptions} [options]
 */
export async function openTab(t, browser, address, options) {
  const page = await browser.newPage(options);
  /** @type {string[]} */
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(address) || faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(address);
  return page;
}

/**
 * Presses a key, and waits until the page has done what it asks.
 * @param {Page} page
 * @param {string} key
 */
export async function press(page, key) {
  await page.keyboard.press(key);
  await page.locator("body:not([aria-busy])").waitFor();
}

/** @param {Page} page */
export function rowName(page) {
  return page.locator("#row-name").innerText();
}

/**
 * Returns the lines of a file of decisions, without its header.
 * @param {string} path
 */
export function decisionsIn(path) {
  return existsSync(path) ? readFileSync(path, "utf8").trimEnd().split("\n").slice(1) : [];
}
