// What every view has: the downloads, and the end of the review.
import { byId } from "./dom.js";
import { post, request } from "./server.js";

const dialog = byId("finish", HTMLDialogElement);
const status = byId("finish-status", HTMLElement);

/** @param {unknown} failure */
function showFailure(failure) {
  status.textContent = failure instanceof Error ? failure.message : String(failure);
}

/**
 * Fetches the file first, since a plain link shows neither the wait for a refit nor why it failed.
 * @param {HTMLAnchorElement} link
 */
async function download(link) {
  status.textContent = `Preparing ${link.download} from all your decisions…`;
  const content = await (await request(link.href)).blob();
  const saver = document.createElement("a");
  saver.href = URL.createObjectURL(content);
  saver.download = link.download;
  saver.click();
  URL.revokeObjectURL(saver.href);
  status.textContent = `Downloaded ${link.download}.`;
}

async function finish() {
  await post("finish", {});
  document.body.replaceChildren(byId("farewell", HTMLTemplateElement).content);
}

byId("open-finish", HTMLButtonElement).addEventListener("click", () => dialog.showModal());
byId("stop", HTMLButtonElement).addEventListener("click", () => finish().catch(showFailure));
for (const link of dialog.querySelectorAll("a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    download(link).catch(showFailure);
  });
}
