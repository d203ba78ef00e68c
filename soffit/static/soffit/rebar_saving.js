// What a specimen's two pages share: sending a change, and then showing what follows from it.
import { call } from "./api.js";
import { withUnit } from "./lengths.js";

const error = document.getElementById("error");
let [latest, unsent, inLine, timer] = [0, 0, Promise.resolve()];

export const send = (method, route, body) => call(method, `/api/v1/${route}`, body).then(({ data }) => data);

export function complain(message) {
  error.textContent = message;
  error.hidden = !message;
}

/** Runs `change` after those before it. Resolves to whether it worked. */
export function save(change) {
  complain("");
  unsent += 1;
  inLine = inLine.then(change).then(() => true, (failure) => (complain(failure.message), false));
  return inLine.then(async (worked) => ((unsent -= 1), await refresh(), worked));
}

/** A part in which someone is typing, or has typed something that was refused, stays as it is. */
export async function refresh() {
  const mine = ++latest;
  clearTimeout(timer);
  const html = await fetch(location.pathname).then((answer) => answer.ok && answer.text()).catch(() => "");
  if (mine !== latest || unsent) return;
  for (const part of new DOMParser().parseFromString(html || "", "text/html").querySelectorAll("[data-follows]")) {
    const shown = document.getElementById(part.id);
    if (!shown.querySelector("input:focus, [aria-invalid]") && !shown.isEqualNode(part)) shown.replaceWith(part);
  }
  dispatchEvent(new Event("refreshed"));
  watch();
}

function watch() {
  if (document.querySelector("[data-waiting]")) timer = setTimeout(refresh, 700);
}
watch();
addEventListener("beforeunload", (event) => unsent && event.preventDefault());

/** What a form with a `data-source` says of a scale. */
export const scaleIn = (form) => ({ source: form.dataset.source, ...Object.fromEntries([...form.querySelectorAll("input")].map((input) => [input.name, withUnit(input)])) });
