// Small helpers for the document.

/**
 * Returns the element with an id, which the page is known to have.
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return element;
}

/**
 * Puts each top-level element of the server's HTML in the place of the one with its id.
 * A menu that the user is working in stays as it is.
 * @param {string} html
 */
export function swap(html) {
  for (const part of [...new DOMParser().parseFromString(html, "text/html").body.children]) {
    const old = document.getElementById(part.id);
    const inUse = old instanceof HTMLSelectElement && old === document.activeElement;
    if (!inUse && !old?.isEqualNode(part)) old?.replaceWith(part);
  }
}

/**
 * Shows a failure until the next success, which passes "".
 * @param {unknown} failure
 */
export function warn(failure) {
  byId("alert", HTMLElement).textContent = failure instanceof Error ? failure.message : String(failure);
}
