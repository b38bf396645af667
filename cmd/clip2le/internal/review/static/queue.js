// The queue's keys, clicks and filters.
import "./frame.js";
import { act, decide, say, skip, undo } from "./decide.js";
import { arrive, focusRow, go, position, shown } from "./desk.js";
import { byId, warn } from "./dom.js";
import { findLabel } from "./picker.js";

// The pause in typing after which a search runs.
const typingPauseMs = 150;

const filters = byId("filters", HTMLFormElement);
const search = byId("search", HTMLInputElement);
const keysOn = byId("keys-on", HTMLInputElement);

function hasTags() {
  return document.getElementById("save") !== null;
}

/** @param {Element} line */
function toggle(line) {
  line.ariaChecked = String(line.ariaChecked !== "true");
  byId("actions", HTMLElement).querySelector(".primary")?.classList.remove("primary");
  byId("save", HTMLElement).classList.add("primary");
  say(`${line.querySelector(".label")?.textContent} ${line.ariaChecked === "true" ? "ticked" : "unticked"}. Enter saves.`);
}

/**
 * Adds a line for a tag that the row did not show.
 * @param {import("./picker.js").Choice} choice
 */
function addLine({ label, name }) {
  const template = byId("new-line", HTMLTemplateElement);
  const line = /** @type {HTMLElement} */ (template.content.children[0].cloneNode(true));
  line.dataset.label = String(label);
  line.querySelector(".label")?.append(name);
  return byId("lines", HTMLElement).appendChild(line);
}

function find() {
  if (!shown()) return;
  findLabel((choice) => {
    if (!hasTags()) return decide([choice.label]);
    toggle(document.querySelector(`#lines [data-label="${choice.label}"]`) ?? addLine(choice));
    byId("row-name", HTMLElement).focus({ preventScroll: true });
  });
}

function saveTicked() {
  const ticked = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll('#lines [aria-checked="true"]'));
  if (hasTags()) decide([...ticked].map((line) => Number(line.dataset.label)).sort((a, b) => a - b));
}

/** @param {"accept" | "keep"} choice */
function take(choice) {
  const labels = shown()?.[choice];
  if (labels) decide(labels);
  else if (shown()) say(`This row has no one label to ${choice}. Pick one by its number.`);
}

/** @param {number} step is 1 for the next row, and -1 for the one before */
function browse(step) {
  const { at, queued, total } = position();
  const next = queued ? at + step : at;
  if (next >= 0 && next < total) act(() => go({ at: next }));
}

/** @type {Record<string, () => void>} */
const buttons = {
  accept: () => take("accept"),
  keep: () => take("keep"),
  save: saveTicked,
  reopen: () => decide(null),
  skip,
  undo,
  find,
  "open-help": () => byId("help", HTMLDialogElement).showModal(),
};

/** @type {Record<string, () => void>} */
const keys = {
  a: buttons.accept,
  k: buttons.keep,
  s: skip,
  u: undo,
  l: find,
  "?": buttons["open-help"],
  "/": () => search.select(),
  arrowleft: () => browse(-1),
  arrowright: () => browse(1),
};

/**
 * Returns a key's name in lower case. A letter of another script goes by its place on the keyboard.
 * @param {KeyboardEvent} event
 */
function nameOf(event) {
  const otherScript = /^\p{Letter}$/u.test(event.key) && !/\p{Script=Latin}/u.test(event.key);
  return (otherScript ? event.code.replace("Key", "") : event.key).toLowerCase();
}

/**
 * Returns what a key does, or nothing if it is the browser's.
 * @param {KeyboardEvent} event
 * @param {Element} target
 * @returns {(() => void) | undefined}
 */
function actionOf(event, target) {
  if (target.closest("dialog") || event.isComposing) return undefined;
  if (filters.contains(target)) return ["Enter", "Escape"].includes(event.key) ? focusRow : undefined;
  if (event.ctrlKey || event.metaKey) return event.key === "z" ? undo : undefined;
  if (event.key === "Enter") return target.closest("a, summary, button:not([role=checkbox])") ? undefined : saveTicked;
  if (event.altKey || !keysOn.checked) return undefined;
  const line = /^\d$/.test(event.key) && document.querySelector(`#lines [aria-keyshortcuts="${event.key}"]`);
  return line instanceof HTMLElement ? () => line.click() : keys[nameOf(event)];
}

document.addEventListener("keydown", (event) => {
  const action = document.getElementById("row") && event.target instanceof Element && actionOf(event, event.target);
  if (!action) return;
  event.preventDefault();
  // A key that is held down must not decide on row after row.
  if (!event.repeat || event.key.startsWith("Arrow")) action();
});

document.addEventListener("click", (event) => {
  const target = event.target instanceof Element && event.target.closest("button, .list a");
  if (target instanceof HTMLAnchorElement) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const place = Object.fromEntries([...new URLSearchParams(target.search)].map(([name, value]) => [name, Number(value)]));
    act(() => go({ at: position().at, ...place }));
  } else if (target instanceof HTMLElement && target.role === "checkbox") {
    toggle(target);
  } else if (target instanceof HTMLElement && event.detail <= 1) {
    // The second half of a double click would land on the next row.
    if (target.dataset.label) decide([Number(target.dataset.label)]);
    else buttons[target.id]?.();
  }
});

let typing = 0;
let pointed = false;
filters.addEventListener("pointerdown", () => (pointed = true));
filters.addEventListener("keydown", () => (pointed = false));
filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", (event) => {
  clearTimeout(typing);
  if (event.target === search) typing = window.setTimeout(() => go({}).catch(warn), typingPauseMs);
  // After a choice by mouse the keys act on the row again. The arrow keys stay in the menu.
  else if (pointed) act(() => go({}));
  else go({}).catch(warn);
});

keysOn.checked = localStorage.getItem("single keys") !== "off";
keysOn.addEventListener("change", () => localStorage.setItem("single keys", keysOn.checked ? "on" : "off"));

arrive();
