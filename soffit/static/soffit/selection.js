// Which of a survey's photos are selected. It outlives the page's refreshes, and turning its pages.

const KEY = `selected:${location.pathname}`;

export const selected = new Set(JSON.parse(sessionStorage.getItem(KEY)));
let anchor = sessionStorage.getItem(`${KEY}:anchor`); // Where a range starts.

const inOrder = () => document.getElementById("photos")?.dataset.ids.split(",") ?? [];

export function select(ids) {
  selected.clear();
  for (const id of ids) selected.add(id);
  show();
}

export function show() {
  const present = new Set(inOrder());
  for (const id of selected) if (!present.has(id)) selected.delete(id);
  for (const box of document.querySelectorAll(".pick input")) box.checked = selected.has(box.value);
  sessionStorage.setItem(KEY, JSON.stringify([...selected]));
  document.dispatchEvent(new Event("selection-shown"));
}

function toggle(id, isRange) {
  const ids = inOrder();
  const ends = [id, isRange && ids.includes(anchor) ? anchor : id].map((each) => ids.indexOf(each));
  const method = selected.has(id) ? "delete" : "add";
  for (const each of ids.slice(Math.min(...ends), Math.max(...ends) + 1)) selected[method](each);
  sessionStorage.setItem(`${KEY}:anchor`, (anchor = id));
  show();
}

document.addEventListener("click", (event) => {
  const { target, shiftKey } = event;
  if (target.dataset.select) return select(target.dataset.select.split(","));
  const box = target.closest(".photos li")?.querySelector(".pick input");
  if (!box || !(target.closest(".pick") || shiftKey)) return;
  if (target !== box) event.preventDefault(); // Or the label would click the box, or the link would open.
  toggle(box.value, shiftKey);
});
document.addEventListener("htmx:afterSwap", show);
addEventListener("pageshow", show);
