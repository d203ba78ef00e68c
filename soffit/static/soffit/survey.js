// Keeps a survey's results fresh, without pulling them from under the user's hand.
import { timeLeft } from "./time_left.js";

const EVERY_MS = 600; // Past the throttle of the results' trigger.

let timer = null;
let isPressed = false;

/** Soon, and once for any number of calls. */
export function refresh() {
  timer ??= setTimeout(() => {
    timer = null;
    document.body.dispatchEvent(new Event("survey-changed"));
  }, EVERY_MS);
}

function showTimeLeft() {
  for (const each of document.querySelectorAll("[data-seconds-left]")) {
    each.textContent = timeLeft(Number(each.dataset.secondsLeft));
  }
}

// A click needs its press and its release on the same element.
for (const type of ["pointerdown", "pointerup", "pointercancel", "contextmenu", "blur"]) {
  addEventListener(type, () => (isPressed = type === "pointerdown"));
}
document.addEventListener("htmx:beforeSwap", (event) => {
  if (isPressed && event.detail.target.id === "results") {
    event.preventDefault();
    refresh();
  }
});
document.addEventListener("htmx:afterSwap", showTimeLeft);
addEventListener("online", refresh);
showTimeLeft();
