// The decisions, and their undoing. None shows on the page before the server has it on disk.
import { focusRow, go, position, shown } from "./desk.js";
import { byId, warn } from "./dom.js";
import { Failure, post } from "./server.js";

/**
 * A step that can be undone: a skip, or a decision that replaced was by labels.
 * @typedef {{row: number, at: number, skipped?: true, was?: number[] | null, labels?: number[] | null}} Step
 */

// The steps outlive a visit to another view. Each start of the server has its own path, and so its own steps.
const stepsKey = `steps ${location.pathname}`;
/** @type {Step[]} */
const steps = JSON.parse(sessionStorage.getItem(stepsKey) ?? "[]");

const conflict = 409;
let busy = false;

/** @param {string} text */
export function say(text) {
  byId("status", HTMLElement).textContent = text;
}

/**
 * Runs one action at a time. A key that comes meanwhile is dropped, since it would hit a row that the user has not seen.
 * @param {() => Promise<void>} action
 */
export async function act(action) {
  if (busy) return;
  busy = true;
  document.body.ariaBusy = "true";
  try {
    await action();
    warn("");
    focusRow();
  } catch (failure) {
    say("");
    warn(failure);
  } finally {
    busy = false;
    document.body.ariaBusy = null;
    sessionStorage.setItem(stepsKey, JSON.stringify(steps));
  }
}

/**
 * Saves a decision. If another tab came first, it shows what that one decided.
 * @param {number} row
 * @param {number[] | null} was
 * @param {number[] | null} labels
 */
async function save(row, was, labels) {
  try {
    return await post("decide", { row, was, labels });
  } catch (failure) {
    if (failure instanceof Failure && failure.status === conflict) await go({ row, at: position().at });
    throw failure;
  }
}

/**
 * Gives the row on show these labels, and moves on. Null takes its decision back, and stays.
 * @param {number[] | null} labels
 */
export function decide(labels) {
  return act(async () => {
    const current = shown();
    if (!current) return;
    const { row, was } = current;
    const { at } = position();
    say(`Saved: ${await save(row, was, labels)}.`);
    steps.push({ row, at, was, labels });
    await go(labels === null ? { row, at } : { at, left: row });
  });
}

export function skip() {
  return act(async () => {
    const row = shown()?.row;
    if (row === undefined) return;
    const { at } = position();
    say(`Skipped: ${await post("skip", { row, skipped: true })}.`);
    steps.push({ row, at, skipped: true });
    await go({ at, left: row });
  });
}

export function undo() {
  return act(async () => {
    const step = steps.pop();
    if (!step) return say("Nothing to undo. Earlier decisions are in the list “Checked”.");
    const { row, at, was = null, labels = null } = step;
    try {
      say(`Undone: ${await (step.skipped ? post("skip", { row, skipped: false }) : save(row, labels, was))}.`);
    } catch (failure) {
      const overtaken = failure instanceof Failure && failure.status === conflict;
      if (!overtaken) steps.push(step);
      throw failure;
    }
    await go({ row, at });
  });
}
