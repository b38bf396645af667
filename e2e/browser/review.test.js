// Run by TestInteropReviewInChromium, in a folder with the tables that are named here.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, get } from "node:http";
import { after, test } from "node:test";
import { command, decisionsIn, launchBrowser, openTab, press, rowName, startReview } from "./helpers.js";

const songs = "songs-untagged.csv --votes songs-votes.csv --id song";
const browser = await launchBrowser();
after(() => browser.close());

test("keys decide, undo and skip, and the download has the decisions", async (t) => {
  const data = readFileSync("songs-untagged.csv");
  const { address, ended } = await startReview(t, `${songs} --verified keys.csv`);
  const page = await openTab(t, browser, address);
  const first = await rowName(page);
  const suggested = await page.locator(".line:has(.suggested) .label").innerText();
  await press(page, "a");
  assert.deepEqual(decisionsIn("keys.csv"), [`${first},${suggested}`]);

  const second = await rowName(page);
  await press(page, "s");
  assert.notEqual(await rowName(page), second);
  await press(page, "u");
  assert.equal(await rowName(page), second);
  await press(page, "u");
  assert.equal(await rowName(page), first);
  assert.deepEqual(decisionsIn("keys.csv"), []);

  const third = await page.locator(".line .label").nth(2).innerText();
  await press(page, "3");
  assert.deepEqual(decisionsIn("keys.csv"), [`${first},${third}`]);

  const underHand = await page.locator("#row").innerHTML();
  await page.locator("#progress:not([data-learning])").waitFor();
  assert.equal(await page.locator("#row").innerHTML(), underHand, "a refit changed the row on show");

  await page.getByRole("button", { name: "Download or finish" }).click();
  const download = page.waitForEvent("download");
  await page.getByRole("link", { name: "Cleaned table" }).click();
  const cleaned = readFileSync(await (await download).path(), "utf8");
  assert.match(cleaned.split("\n").find((line) => line.startsWith(`${first},`)) ?? "", new RegExp(`,${third},1,`));

  await page.getByRole("button", { name: "Finish the review" }).click();
  assert.deepEqual(await ended, [0, null]);
  assert.deepEqual(readFileSync("songs-untagged.csv"), data);
  const summary = execFileSync(command, ["enhance", ...`${songs} --verified keys.csv --no-recode -o soft.csv --json -q`.split(" ")]);
  assert.equal(JSON.parse(summary.toString()).verified, 1);
});

test("filters narrow the queue, and typing in them decides nothing", async (t) => {
  const { address } = await startReview(t, `${songs} --verified filters.csv`);
  const page = await openTab(t, browser, address);
  await page.locator("#list a").nth(9).click();
  await page.locator("#why .entry").first().waitFor();
  const wanted = await rowName(page);
  await press(page, "/");
  await page.keyboard.type(wanted.toUpperCase());
  await page.locator('#list[data-total="1"]').waitFor();
  assert.deepEqual(decisionsIn("filters.csv"), []);
  await press(page, "Enter");
  await press(page, "1");
  assert.match(decisionsIn("filters.csv")[0], new RegExp(`^${wanted},`));

  await page.getByRole("link", { name: "Annotators" }).click();
  await page.getByRole("link", { name: "listener12" }).click();
  assert.equal(await page.locator(".heatmap tbody td").count(), 36);
  await page.getByRole("link", { name: "Review all their rows" }).click();
  assert.match(await page.locator("#lines").innerText(), /listener12/);
});

test("a second tab and a second server overwrite nothing", async (t) => {
  const flags = `${songs} --verified tabs.csv`;
  const { address } = await startReview(t, flags);
  const [one, two] = [await openTab(t, browser, address), await openTab(t, browser, address)];
  await press(one, "1");
  const saved = decisionsIn("tabs.csv");
  await press(two, "2");
  assert.match(await two.getByRole("alert").innerText(), /Not saved.*another tab/);
  assert.deepEqual(decisionsIn("tabs.csv"), saved);

  const second = spawnSync(command, ["review", ...flags.split(" "), "--no-browser"], { encoding: "utf8", timeout: 60_000 });
  assert.equal(second.status, 1);
  assert.match(second.stderr, /another review is writing tabs.csv/);
});

test("a kill loses nothing that was confirmed, and a restart goes on", async (t) => {
  const flags = `${songs} --verified kill.csv`;
  const { address, server, ended } = await startReview(t, flags);
  const page = await openTab(t, browser, address);
  const confirmed = [];
  for (let k = 0; k < 5; k++) {
    confirmed.push(await rowName(page));
    await press(page, "a");
  }
  await page.keyboard.press("a");
  server.kill("SIGKILL");
  await ended;
  await page.getByRole("alert").getByText("no longer running").waitFor();
  const saved = decisionsIn("kill.csv").map((line) => line.split(",")[0]);
  assert.deepEqual(saved.slice(0, confirmed.length), confirmed);

  const again = await openTab(t, browser, (await startReview(t, flags)).address);
  assert.match(await again.locator("#progress").innerText(), new RegExp(`^${saved.length} checked`));
  assert.ok(!saved.includes(await rowName(again)));
});

test("a write that runs out of room is not confirmed, and leaves the file whole", async (t) => {
  const ids = decisionsIn("songs-untagged.csv").map((line) => line.split(",")[0]);
  const earlier = `song,label\n${ids.slice(0, 200).map((id) => `${id},happy\n`).join("")}`;
  writeFileSync("full.csv", earlier);
  const { address } = await startReview(t, `${songs} --verified full.csv`, "ulimit -f 1");
  const page = await openTab(t, browser, address);
  const row = await rowName(page);
  await press(page, "a");
  assert.match(await page.getByRole("alert").innerText(), /^Not saved: cannot write full.csv/);
  assert.equal(await rowName(page), row);
  assert.equal(readFileSync("full.csv", "utf8"), earlier);
});

test("another site, another host name and an address without the token get nothing", async (t) => {
  const { address } = await startReview(t, `${songs} --verified guards.csv`);
  assert.equal(new URL(address).hostname, "127.0.0.1");
  assert.equal((await fetch(new URL("/", address))).status, 403);
  const [answer] = await once(get(address, { headers: { host: "other.example" } }), "response");
  assert.equal(answer.resume().statusCode, 403);

  const site = createServer((_, response) => response.end("another site")).listen(0, "127.0.0.1");
  t.after(() => site.close());
  await once(site, "listening");
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(`http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (site.address()).port}/`);
  await page.evaluate((decide) => fetch(decide, { method: "POST", mode: "no-cors", body: '{"row":0,"labels":[0]}' }).catch(() => {}), `${address}decide`);
  assert.deepEqual(decisionsIn("guards.csv"), []);
});

test("one of 500 labels is found by typing", async (t) => {
  const { address } = await startReview(t, "parts.csv --labels part --features size --verified parts-checked.csv");
  const page = await openTab(t, browser, address);
  const row = (await rowName(page)).replace("row ", "");
  await press(page, "l");
  await page.keyboard.type("PART 41");
  await press(page, "ArrowDown");
  const picked = await page.getByRole("dialog").getByRole("option", { selected: true }).innerText();
  await press(page, "Enter");
  assert.match(picked, /^part 41\d$/);
  assert.deepEqual(decisionsIn("parts-checked.csv"), [`${row},${picked}`]);
});

test("tags are ticked, and saved together", async (t) => {
  const { address } = await startReview(t, "parts.csv --labels uses --features size --verified uses.csv");
  const page = await openTab(t, browser, address);
  const [dropped, kept] = await page.locator('.line[aria-checked="true"] .label').allInnerTexts();
  const shown = await page.locator(".line .label").allInnerTexts();
  const added = [...Array(30).keys()].map((j) => `use ${j}`).find((name) => !shown.includes(name)) ?? "";
  await press(page, String(shown.indexOf(dropped) + 1));
  await press(page, "l");
  await page.keyboard.type(added);
  await press(page, "Enter");
  assert.deepEqual(decisionsIn("uses.csv"), []);
  await press(page, "Enter");
  const [, tags] = decisionsIn("uses.csv")[0].replaceAll('"', "").split(",");
  assert.deepEqual(tags.split(";").sort(), [kept, added].sort());
});

test("awkward texts and images stay text, and fit a phone in the dark", async (t) => {
  const models = `--text-model ${process.env.TEXT_MODEL} --image-model ${process.env.IMAGE_MODEL}`;
  const { address } = await startReview(t, `posts.csv --id id --text body --image photo --votes posts-votes.csv --verified posts-checked.csv ${models}`);
  const page = await openTab(t, browser, address, { viewport: { width: 390, height: 800 }, colorScheme: "dark" });
  assert.match(await page.locator("#row blockquote").innerText(), /<marquee>a<\/marquee>\\u202e/);
  assert.equal(await page.locator("#row img").evaluate((/** @type {HTMLImageElement} */ image) => image.naturalWidth * image.naturalHeight), 900 * 30);
  for (const view of ["", "summary", "annotators", "annotators?annotator=0", "agreement"]) {
    await page.goto(address + view);
    const seen = await page.evaluate(() => ({
      markup: document.querySelectorAll("marquee").length,
      tooWide: [...document.querySelectorAll("html, .sheet, .work, .scroll")].filter((box) => box.scrollWidth > box.clientWidth).length,
      dark: Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)) < 50,
    }));
    assert.deepEqual(seen, { markup: 0, tooWide: 0, dark: true }, view);
    for (const role of /** @type {const} */ (["button", "link", "combobox", "searchbox"])) {
      assert.equal(await page.getByRole(role, { name: /^$/ }).count(), 0, `a ${role} of "${view}" has no name`);
    }
  }
});
