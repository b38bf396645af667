// Finds one label among many, by typing part of its name.
import { byId } from "./dom.js";

/** @typedef {{label: number, name: string}} Choice */

// More matches than this call for another letter, and not for scrolling.
const shownMatches = 50;

const dialog = byId("picker", HTMLDialogElement);
const search = byId("picker-search", HTMLInputElement);
const list = byId("picker-list", HTMLUListElement);

/** @type {Choice[]} */
const choices = [...byId("label", HTMLSelectElement).options]
  .filter((option) => option.value !== "")
  .map((option) => ({ label: Number(option.value), name: option.text }));

/** @type {Choice[]} */
let matches = [];
let active = 0;
/** @type {(choice: Choice) => void} */
let onPick = () => {};

/** @param {string} text */
function fold(text) {
  return text.normalize("NFD").replace(/\p{Diacritic}/gu, "").toLowerCase();
}

/** Lists the labels that hold every typed word: the very name first, and then those that start with it. */
function update() {
  const typed = fold(search.value.trim());
  const found = choices.filter(({ name }) => typed.split(/\s+/).every((word) => fold(name).includes(word)));
  /** @param {Choice} choice */
  const closeness = ({ name }) => Number(fold(name) === typed) + Number(fold(name).startsWith(typed));
  matches = found.sort((a, b) => closeness(b) - closeness(a)).slice(0, shownMatches);
  list.replaceChildren(...matches.map(optionOf));
  byId("picker-count", HTMLElement).textContent =
    found.length === 0 ? "No label matches." : `${found.length} of ${choices.length} labels. Enter picks, Esc closes.`;
  activate(0);
}

/** @param {Choice} choice */
function optionOf(choice) {
  const option = document.createElement("li");
  option.id = `choice-${choice.label}`;
  option.role = "option";
  option.textContent = choice.name;
  option.addEventListener("click", () => pick(choice));
  return option;
}

/** @param {number} place */
function activate(place) {
  active = Math.max(0, Math.min(place, matches.length - 1));
  [...list.children].forEach((option, k) => option.setAttribute("aria-selected", String(k === active)));
  search.setAttribute("aria-activedescendant", list.children[active]?.id ?? "");
  list.children[active]?.scrollIntoView({ block: "nearest" });
}

/** @param {Choice} choice */
function pick(choice) {
  dialog.close();
  onPick(choice);
}

search.addEventListener("input", update);
search.addEventListener("keydown", (event) => {
  if (event.key === "ArrowDown") activate(active + 1);
  else if (event.key === "ArrowUp") activate(active - 1);
  else if (event.key === "Enter" && !event.isComposing && matches.length > 0) pick(matches[active]);
  else return;
  event.preventDefault();
  event.stopPropagation();
});
dialog.addEventListener("click", (event) => {
  if (event.target === dialog) dialog.close();
});

/** @param {(choice: Choice) => void} picked is called unless the user closes the list */
export function findLabel(picked) {
  onPick = picked;
  search.value = "";
  dialog.showModal();
  update();
}
