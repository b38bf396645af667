// Shows a row and the queue around it. The row changes only when the user moves, and never by a refit.
import { byId, swap, warn } from "./dom.js";
import { Failure, get } from "./server.js";

/**
 * The row on show. Was is its decision, and keep and accept are the labels behind those buttons; each may be null.
 * @typedef {{row: number, was: number[] | null, keep: number[] | null, accept: number[] | null}} Shown
 */

/**
 * Where to go: to a row, or to a place in the queue, passing over the row that was just left.
 * @typedef {{row?: number, at?: number, left?: number}} Place
 */

// A refit is watched closely enough for its bar to move. Otherwise the watch only notices other tabs, and a stopped server.
const learningPollMs = 500;
const idlePollMs = 4000;

/** @returns {Shown | null} */
export function shown() {
  return JSON.parse(byId("row", HTMLElement).dataset.row ?? "null");
}

/** Returns the row's place in the queue, whether it is in it at all, and the queue's length. */
export function position() {
  const { at, queued, total } = byId("list", HTMLElement).dataset;
  return { at: Number(at), queued: queued !== undefined, total: Number(total) };
}

/** @param {Place} place */
function addressOf(place) {
  const query = new URLSearchParams();
  for (const [name, value] of [...new FormData(byId("filters", HTMLFormElement)), ...Object.entries(place)]) {
    if (value !== "") query.set(name, String(value));
  }
  return `?${query}`;
}

let moves = 0;

/**
 * Shows a place under the present filters. Of several moves at once, the last wins.
 * @param {Place} place
 */
export async function go(place) {
  const move = ++moves;
  const parts = await get(`parts${addressOf(place)}`);
  if (move !== moves) return;
  const scrolled = byId("list", HTMLElement).scrollTop;
  const unfolded = document.querySelector("#folded[open]") !== null;
  swap(parts);
  byId("list", HTMLElement).scrollTop = scrolled;
  document.getElementById("folded")?.toggleAttribute("open", unfolded);
  arrive();
}

/** Completes the page for the row that it now shows. */
export function arrive() {
  const row = shown()?.row;
  history.replaceState(null, "", addressOf(row === undefined ? {} : { row, at: position().at }));
  const list = byId("list", HTMLElement);
  if (list.scrollHeight > list.clientHeight) list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  byId("why", HTMLElement).replaceChildren();
  if (row !== undefined) explain(row).catch(warn);
  watch();
}

/** @param {number} row */
async function explain(row) {
  const why = await get(`why?row=${row}`);
  if (shown()?.row === row) swap(why);
}

/** Puts the keyboard, and a screen reader, on the row. */
export function focusRow() {
  byId("row-name", HTMLElement).focus({ preventScroll: true });
  document.querySelector(".work")?.scrollTo(0, 0);
  scrollTo(0, 0);
}

let timer = 0;

function watch() {
  clearTimeout(timer);
  const learning = "learning" in byId("progress", HTMLElement).dataset;
  timer = window.setTimeout(poll, learning ? learningPollMs : idlePollMs);
}

async function poll() {
  if (!document.getElementById("progress")) return; // the review was finished
  const move = moves;
  try {
    const progress = await get("progress");
    if (move === moves) swap(progress);
    watch();
  } catch (failure) {
    if (failure instanceof Failure && document.getElementById("alert")) warn(failure);
  }
}
