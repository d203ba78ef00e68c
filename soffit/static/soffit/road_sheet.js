// A drive's contact sheet: types corrected, and potholes, patches and rutting added, from the keyboard.
import { call } from "./api.js";
import { complain, isSaving, save } from "./saving.js";

const KINDS = { t: "transverse", l: "longitudinal", b: "block", a: "alligator", n: "normal", x: "left_out" };
const SEVERITIES = ["", "light", "medium", "heavy"];
const USUAL_M2 = { pothole_m2: 0.1, patch_m2: 1 };

const { frames, problems, area, colours } = JSON.parse(document.getElementById("state").textContent);
const [sheet, large] = ["frames", "large"].map((id) => document.getElementById(id));
const cards = [...sheet.querySelectorAll("li[tabindex]")];
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
const undoable = [];
let [anchor, at] = [0, 0];
const chosen = () => frames.slice(Math.min(anchor, at), Math.max(anchor, at) + 1);

function draw(frame) {
  const card = cards[frames.indexOf(frame)];
  const kind = frame.corrected || frame.found;
  const name = colours[kind] ? kind[0].toUpperCase() + kind.slice(1) : `Not assessed${frame.corrected ? "" : `: ${problems[frame.problem]}`}`;
  const doubt = !frame.corrected && kind ? ` ${Math.round(100 * frame.confidence)}%` : "";
  card.querySelector(".kind").textContent = `${name}${doubt}${frame.severity && `, ${frame.severity}`}${frame.is_checked ? " ✓" : ""}`;
  card.style.setProperty("--kind", colours[kind] ?? "transparent");
  card.classList.toggle("decided", Boolean(frame.corrected));
  const mark = (...children) => element("label", { className: "status poor" }, ...children);
  const sized = (label, name) => {
    if (!("calibrated" in sheet.dataset && sheet.dataset.decide)) return mark(label);
    return mark(`${label} `, element("input", { name, inputMode: "decimal", value: Number((frame[name] / area.size).toFixed(2)) }), ` ${area.symbol}`);
  };
  const marks = [frame.pothole_m2 && sized("Pothole", "pothole_m2"), frame.patch_m2 && sized("Patch", "patch_m2"), frame.rutting && mark("Rutting")];
  card.querySelector(".marks").replaceChildren(...marks.filter(Boolean));
}

function select(index, extend) {
  at = Math.min(Math.max(index, 0), cards.length - 1);
  if (!extend) anchor = at;
  const own = chosen();
  cards.forEach((card, place) => card.classList.toggle("chosen", own.includes(frames[place])));
  cards[at].focus({ preventScroll: true });
  cards[at].scrollIntoView({ block: large.hidden ? "nearest" : "start" });
  large.firstChild.src = cards[at].querySelector("img").src;
}

/** Shown at once, and taken back if the server refuses. `pairs` are a frame and its new values. */
async function send(pairs, { isUndo = false } = {}) {
  const before = pairs.map(([frame, values]) => [frame, Object.fromEntries(["corrected", ...Object.keys(values)].map((name) => [name, frame[name]]))]);
  const apply = (each) => each.forEach(([frame, values]) => draw(Object.assign(frame, values)));
  apply(pairs);
  if (!isUndo) undoable.push(before);
  const changes = pairs.map(([{ id }, values]) => ({ frame: id, ...values }));
  const answer = await save(() => call("POST", sheet.dataset.decide, { changes }));
  if (!answer) apply(before);
  // Checking a frame also makes the model's kind the inspector's.
  else if (!isSaving()) apply(answer.map(({ id, corrected }) => [frames.find((frame) => frame.id === id), { corrected }]));
  return answer;
}
const set = (values) => send(chosen().map((frame) => [frame, values]));
const toggle = (name, on, off) => set({ [name]: chosen().every((frame) => frame[name]) ? off : on });
const columns = () => getComputedStyle(sheet).gridTemplateColumns.split(" ").length;

const looking = {
  ArrowLeft: (extend) => select(at - 1, extend),
  ArrowRight: (extend) => select(at + 1, extend),
  ArrowUp: (extend) => select(at - columns(), extend),
  ArrowDown: (extend) => select(at + columns(), extend),
  " ": () => ((large.hidden = !large.hidden), select(at, true)),
  Escape: () => (large.hidden = true),
};
const editing = {
  ...Object.fromEntries(Object.entries(KINDS).map(([key, corrected]) => [key, () => set({ corrected })])),
  p: () => toggle("pothole_m2", USUAL_M2.pothole_m2, 0),
  h: () => toggle("patch_m2", USUAL_M2.patch_m2, 0),
  r: () => toggle("rutting", true, false),
  c: () => toggle("is_checked", true, false),
  s: () => set({ severity: SEVERITIES[(SEVERITIES.indexOf(frames[at].severity) + 1) % SEVERITIES.length] }),
  z: () => (undoable.length ? send(undoable.pop(), { isUndo: true }) : complain("There is nothing to undo on this page.")),
  Enter: async () => (await send(frames.map((frame) => [frame, { is_checked: true }]))) && setTimeout(() => location.assign(sheet.dataset.after)),
};
const commands = cards.length ? { ...looking, ...(sheet.dataset.decide && editing) } : {};

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const command = commands[key] ?? commands[key.toLowerCase()];
  if (target.matches("input") && key === "Enter") return select(at, true);
  const isTheirs = target.matches("input, select") || (["Enter", " "].includes(key) && target.matches("a, button, summary"));
  if (!command || isTheirs || event.altKey || ((event.ctrlKey || event.metaKey) && key !== "z")) return;
  event.preventDefault();
  if (!event.repeat || key.startsWith("Arrow")) command(event.shiftKey);
});
document.addEventListener("click", ({ target, shiftKey }) => {
  const command = commands[target.closest("[data-key]")?.dataset.key];
  const index = cards.indexOf(target.closest("li"));
  if (command) (command(), select(at, true));
  else if (index >= 0 && !target.closest("label")) select(index, shiftKey);
  else if (large.contains(target)) large.hidden = true;
});
sheet.addEventListener("dblclick", ({ target }) => target.matches("img") && looking[" "]());
sheet.addEventListener("change", ({ target }) => {
  const frame = frames[cards.indexOf(target.closest("li"))];
  const size = /^\s*\d*[.,]?\d+\s*$/.test(target.value) ? Number(target.value.replace(",", ".")) * area.size : 0;
  // Later, since drawing removes the box that is still handling this event.
  setTimeout(() => (size ? send([[frame, { [target.name]: size }]]) : (complain(`Type the area in ${area.symbol}, such as 0.25.`), draw(frame))));
});
frames.forEach(draw);
if (cards.length) select(0);
