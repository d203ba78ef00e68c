// The viewer's commands, from its buttons and the keyboard.
import { call } from "./api.js";
import { draw, isDrawing, lengthOf } from "./drawing.js";
import { withUnit } from "./lengths.js";
import { toLatLng } from "./photo_map.js";
import { complain, edit, save, stopUndoHere, undo } from "./saving.js";
import { open, paint, refresh, select, stage, toReview } from "./viewer_stage.js";

const KEYS = {
  j: "nextFinding", k: "previousFinding", n: "next", p: "previous", o: "overlay", f: "fit", 1: "native", l: "ruler", "?": "keys",
  a: "accept", r: "reject", d: "drawCrack", b: "drawArea", e: "extend", x: "cut", s: "split", m: "merge", t: "kind",
  c: "comment", g: "reading", v: "judge", z: "undo", "!": "critical",
};
const BRUSH_ON_SCREEN_PX = 4;
const byId = (id) => document.getElementById(id);
const { map, overlay } = stage;
const photoApi = () => `/api/v1/photos/${stage.photo.id}/`;
const brush = () => Math.min(60, Math.max(4, BRUSH_ON_SCREEN_PX / 2 ** map.getZoom()));
const trace = (text, options) => draw(map, { describe: () => text, ...options });

/** Resolves to the dialog's form, or to null if it is cancelled. */
function ask(name, prepare = () => {}) {
  const dialog = byId(`ask-${name}`);
  const form = dialog.firstChild;
  form.reset();
  prepare(form.elements);
  dialog.returnValue = "";
  dialog.showModal();
  form.querySelector("input")?.matches(":focus") && form.querySelector("input").select();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue ? form.elements : null), { once: true }));
}
const askKind = (not) => ask("kind", ({ kind }) => {
  for (const option of kind.options) option.disabled = option.value === not;
  kind.value = [...kind.options].find(({ disabled }) => !disabled).value;
});

async function change(action, findings, fields) {
  const made = await edit(action, findings, fields);
  await refresh(action === "draw" ? made?.findings[0].id : undefined);
}
function decide(findings, verdict) {
  for (const finding of findings) finding.verdict = verdict;
  paint();
  if (findings.length) change("decide", findings, { verdict });
}
const decideAndGoOn = (findings, verdict) => (decide(findings, verdict), select(toReview()[0], { zoom: true }));
const send = (method, url, body) => save(() => call(method, url, body)).then(async (answer) => (answer && stopUndoHere(), await refresh(), answer));
const reopen = (answer) => answer && open(location.href, { remember: false });
const override = ({ id }, fields) => send("POST", `/api/v1/findings/${id}/override/`, fields);

function step(by) {
  const all = stage.photo.findings;
  select(all.at(((stage.selected ? all.indexOf(stage.selected) : Math.min(0, -by)) + by) % all.length), { zoom: true });
}
function gap({ box: a }, { box: b }) {
  return Math.hypot(Math.max(0, a[0] - b[2], b[0] - a[2]), Math.max(0, a[1] - b[3], b[1] - a[3]));
}

const looking = {
  nextFinding: () => step(1),
  previousFinding: () => step(-1),
  next: () => byId("next") && open(byId("next").href),
  previous: () => byId("previous") && open(byId("previous").href),
  fit: stage.fit,
  native: () => map.setView(stage.selected ? toLatLng(stage.selected.widest ?? stage.selected.outline[0][0]) : map.getCenter(), 0),
  keys: () => ask("keys"),
  overlay() {
    map[map.hasLayer(overlay) ? "removeLayer" : "addLayer"](overlay);
    document.querySelector("[data-do=overlay]").ariaPressed = map.hasLayer(overlay);
  },
  ruler: () => draw(map, { describe: (points) => (points.length > 1 ? lengthOf(points, stage.photo) : "Click along what you want to measure.") }),
};

const onPhoto = {
  acceptRest: () => decideAndGoOn(toReview(), "accepted"),
  async drawCrack() {
    const points = await trace("Click along the crack. Zoom in first for a fine one.");
    if (points) change("draw", [], { photo: stage.photo.id, kind: "crack", points, brush_px: brush() });
  },
  async drawArea() {
    const points = await trace("Click around the area.", { closed: true });
    const form = points && (await askKind("crack"));
    if (form) change("draw", [], { photo: stage.photo.id, kind: form.kind.value, points });
  },
  async undo() {
    const undone = await undo();
    if (undone && new URL(undone.address).pathname !== location.pathname) await open(undone.address);
    await refresh(undone?.findings[0]?.id);
  },
  async critical() {
    const [form, about] = [await ask("critical"), stage.selected ? `${stage.selected.label}: ` : ""];
    const note = { survey: stage.photo.survey, photo: stage.photo.id, element: byId("element")?.value || null, subject: "other", is_critical: true };
    if (form) send("POST", "/api/v1/observations/", { ...note, text: about + form.text.value }).then(() => dispatchEvent(new Event("alerts-changed")));
  },
  retry: () => send("POST", `${photoApi()}retry/`).then(reopen),
  async archive() {
    const [url, survey] = [photoApi(), `/surveys/${stage.photo.survey}/`];
    if (confirm("Remove this photo from the survey? Uploading it again brings it back.") && (await save(() => call("DELETE", url)))) location.assign(survey);
  },
};

const onFinding = {
  accept: (finding) => decideAndGoOn([finding], "accepted"),
  reject: (finding) => decideAndGoOn([finding], "rejected"),
  async extend(finding) {
    const closed = finding.kind !== "crack";
    const points = await trace(`Click ${closed ? "around" : "along"} what ${finding.label} lacks.`, { closed });
    if (points) change("extend", [finding], { points, brush_px: brush() });
  },
  async cut(finding) {
    const points = await trace(`Click around the part of ${finding.label} to cut away.`, { closed: true });
    if (points) change("cut", [finding], { points });
  },
  async split(finding) {
    const points = await trace(`Click on each side of ${finding.label}, where it is to be split.`, { most: 2 });
    if (points) change("split", [finding], { points });
  },
  async merge(finding) {
    const others = stage.photo.findings.filter((each) => each !== finding && each.kind === finding.kind && each.verdict !== "rejected");
    if (!others.length) return complain("This photo has no other finding of this kind.");
    others.sort((a, b) => gap(a, finding) - gap(b, finding));
    const form = await ask("merge", ({ other }) => other.replaceChildren(...others.map(({ label }, index) => new Option(label, index, !index, !index))));
    if (form) change("merge", [finding, others[form.other.value]]);
  },
  kind: (finding) => askKind(finding.kind).then((form) => form && change("change_kind", [finding], { kind: form.kind.value })),
  comment: (finding) => ask("comment").then((form) => form && change("comment", [finding], { text: form.text.value })),
  reading: (finding) => ask("reading", ({ reading }) => (reading.value = finding.reading_mm ? Number((finding.reading_mm / stage.photo.unit.size).toPrecision(5)) : "")).then((form) => form && change("reading", [finding], { reading_mm: withUnit(form.reading) || null })),
  judge: (finding) => ask("judge", ({ state }) => (state.value = finding.judged_state ?? finding.state ?? 2)).then((form) => form && change("judge", [finding], { state: form.state.value || null })),
  override: (finding) => ask("override").then((form) => form && override(finding, { state: form.state.value, reason: form.reason.value })),
  withdraw: (finding) => override(finding, { state: null, reason: "" }),
};

function run(name) {
  if (looking[name]) return looking[name]();
  if (!("canEdit" in byId("panel").dataset)) return;
  if (onPhoto[name]) return onPhoto[name]();
  if (stage.selected) onFinding[name](stage.selected);
  else if (toReview().length) select(toReview()[0], { zoom: true }); // Nothing is decided unseen, or twice.
}

document.addEventListener("click", (event) => {
  const { target, detail: clicks } = event;
  const finding = stage.photo.findings.find(({ id }) => id === Number(target.closest("[data-finding]")?.dataset.finding));
  const { do: command, decide: choice } = target.closest("button")?.dataset ?? {};
  if (command) run(command);
  else if (choice && clicks < 2) decide([finding], finding.verdict === choice ? "unreviewed" : choice); // A double click would withdraw it.
  else if (finding && !choice) select(finding, { zoom: true });
  else if (target.matches("#next, #previous") && !(event.ctrlKey || event.metaKey)) (event.preventDefault(), run(target.id));
});
document.addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey, shiftKey, repeat } = event;
  if (key === "Enter" && target.matches("dialog select")) return event.preventDefault(), target.form.requestSubmit(target.form.querySelector("[value=save]"));
  if (target.id === "element" && key.length === 1 && key !== " ") target.blur(); // A letter would choose another element.
  else if (target.closest("input, select, dialog")) return;
  if (altKey || ((ctrlKey || metaKey) && key !== "z")) return;
  if (key.startsWith("Arrow") || "+-=".includes(key)) map.getContainer().focus();
  const name = shiftKey && key.toLowerCase() === "a" ? "acceptRest" : KEYS[key.toLowerCase()];
  if (target.id === "element" && key !== " ") event.preventDefault();
  if (!name || (repeat && !looking[name]) || (isDrawing() && !["overlay", "fit", "native"].includes(name))) return;
  event.preventDefault();
  run(name);
}, { capture: true });
document.addEventListener("change", ({ target }) => target.id === "element" && send("PATCH", photoApi(), { element: target.value || null }));
document.addEventListener("submit", async (event) => {
  const { source } = event.target.dataset;
  if (!source) return;
  event.preventDefault();
  const input = event.target.querySelector("input");
  const points = source === "two_points" ? await trace("Click each end of the known length. Scroll or pinch to zoom.", { most: 2 }) : undefined;
  if (points !== null) send("POST", `${photoApi()}scale/`, { source, points: points?.flat(), ...(input && { [input.name]: withUnit(input) }) }).then(reopen);
});
