// The contact sheet: many findings accepted or rejected at once.
import { complain, edit, undo } from "./saving.js";

const cards = [...document.querySelectorAll(".sheet [data-id]")];
const box = (card) => card.querySelector("input");
const verdictsBefore = new Map(); // By edit.
let anchor;

async function decide(verdict) {
  const chosen = cards.filter((card) => box(card).checked);
  if (!chosen.length) return complain("Select some findings first.");
  const before = chosen.map((card) => [card, card.dataset.verdict]);
  for (const card of chosen) [card.dataset.verdict, box(card).checked] = [verdict, false];
  const made = await edit("decide", chosen.map(({ dataset }) => ({ id: Number(dataset.id), version: Number(dataset.version) })), { verdict });
  if (made) verdictsBefore.set(made.id, before);
  else restore(before);
}
const restore = (before = []) => before.forEach(([card, verdict]) => (card.dataset.verdict = verdict));

const commands = {
  e: () => cards.forEach((card) => (box(card).checked = card.dataset.verdict === "unreviewed")),
  a: () => decide("accepted"),
  r: () => decide("rejected"),
  z: async () => restore(verdictsBefore.get((await undo())?.id)),
};
document.addEventListener("click", ({ target }) => commands[target.closest("[data-key]")?.dataset.key]?.());
document.addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey, repeat }) => {
  if (target.matches("select") || altKey || repeat || ((ctrlKey || metaKey) && key !== "z")) return;
  commands[key.toLowerCase()]?.();
  const step = { ArrowRight: 1, ArrowLeft: -1 }[key];
  const next = step && cards[cards.indexOf(target.closest("[data-id]")) + step];
  if (next) box(next).focus();
});
cards.forEach((card, index) => card.querySelector("label").addEventListener("click", (event) => {
  if (event.shiftKey && anchor !== undefined) {
    for (const each of cards.slice(Math.min(anchor, index), Math.max(anchor, index) + 1)) box(each).checked = true;
    if (event.target !== box(card)) event.preventDefault();
  }
  anchor = index;
}));
