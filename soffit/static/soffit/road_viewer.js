// A drive's map, strip chart and frame, which move together.
import { call } from "./api.js";
import { element, flipped, whenReady } from "./map.js";
import { offsetTool } from "./road_offset.js";
import { nearest, stripChart } from "./road_strip.js";

const PLAY_MS = 250;
const TONES = ["not_rated", "good", "fair", "poor"]; // The worse is drawn on top.
const viewer = document.getElementById("viewer");
const [screen, canvas] = ["screen", "strip"].map((id) => document.getElementById(id));
const [picture, overlay] = ["img", "svg"].map((tag) => screen.querySelector(tag));
const button = (key) => viewer.querySelector(`[data-key="${key}"]`);
const isOn = (key) => button(key).ariaPressed === "true";
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const loading = call("GET", viewer.dataset.strip);

whenReady(async (map) => {
  const data = (await loading).data;
  const frames = data.frames.map(([id, time, chainage, heading, kind, hasPothole, north, east], index) => (
    { id, index, time, chainage, kind, hasPothole, direction: heading === "i" ? "increasing" : "decreasing", place: north === null ? null : [north, east] }
  ));
  let current = frames[0];
  let playing;
  let asked = 0;
  const here = L.marker([0, 0], { interactive: false, keyboard: false, icon: L.divIcon({ className: "here", iconSize: [18, 18] }) });
  const markStrip = stripChart(canvas, { ...data, frames }, show);
  const offset = offsetTool(map, () => current);
  drawRoad(map, data, frames);
  drawKey(data);

  async function show(frame) {
    current = frame;
    const turn = ++asked;
    markStrip(frame);
    describeUnit(data, frame);
    if (frame.place) (here.setLatLng(frame.place).addTo(map), map.panInside(frame.place, { padding: [30, 30], animate: false }));
    else here.remove();
    offset.show();
    const address = `${viewer.dataset.frames}${frame.id}/`;
    const next = Object.assign(new Image(), { src: `${address}${isOn("v") ? "road" : "whole"}.jpg` });
    const [answer] = await Promise.all([call("GET", address), next.decode()].map((each) => each.catch(() => null)));
    if (turn !== asked) return;
    if (!playing) history.replaceState(null, "", `#frame-${frame.id}`);
    picture.src = next.src; // With its outlines and its words, so that they never belong to another frame.
    screen.style.setProperty("--aspect", next.naturalWidth / next.naturalHeight || 1.78);
    describeFrame(data, answer?.data);
  }
  const step = (by) => frames[current.index + by] && show(frames[current.index + by]);
  async function play() {
    const run = (playing = {});
    while (playing === run && frames[current.index + 1]) await Promise.all([step(1), new Promise((resume) => setTimeout(resume, PLAY_MS))]);
    if (playing === run) keys[" "]();
  }
  const toggled = (key) => (button(key).ariaPressed = !isOn(key));
  const keys = {
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    " ": () => (toggled(" ") ? play() : (playing = null)),
    n: () => show(frames.find((frame) => frame.index > current.index && (frame.hasPothole || (frame.kind && frame.kind !== "normal"))) ?? current),
    v: () => (toggled("v"), show(current)),
    o: () => overlay.toggleAttribute("hidden", !toggled("o")),
    c: () => location.assign(`${viewer.dataset.sheet}?from=${current.id}`),
  };
  document.addEventListener("keydown", (event) => {
    const command = keys[event.key] ?? keys[event.key.toLowerCase()];
    const isTheirs = event.target.closest("input, select, #map") || (event.key === " " && event.target.closest("button, summary, a"));
    if (!command || isTheirs || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    command();
  });
  document.addEventListener("click", (event) => {
    keys[event.target.closest("[data-key]")?.dataset.key]?.();
    const { go, direction } = event.target.closest("[data-go]")?.dataset ?? {};
    const own = frames.filter((frame) => frame.direction === direction && frame.chainage >= Number(go) && frame.chainage !== null);
    if (own.length) show(nearest(own, (frame) => frame.chainage));
  });
  const placed = frames.filter((frame) => frame.place);
  map.on("click", ({ latlng }) => placed.length && !offset.isOpen() && show(nearest(placed, (frame) => map.distance(frame.place, latlng))));
  show(frames.find(({ id }) => location.hash === `#frame-${id}`) ?? frames.find((frame) => frame.chainage !== null) ?? current);
});

function drawRoad(map, { line, units }, frames) {
  const draw = (parts, tone) => L.polyline(flipped(parts), { className: `level ${tone}`, interactive: false }).addTo(map);
  const places = frames.filter((frame) => frame.place).map((frame) => frame.place);
  const bounds = places.length ? places : line ? flipped(line).flat() : null;
  if (bounds) map.fitBounds(bounds, { padding: [30, 30], maxZoom: 17, animate: false });
  if (line) draw(line, "not_rated");
  for (const tone of TONES) draw(units.filter((unit) => unit.tone === tone).flatMap((unit) => unit.parts), tone);
  map.scrollWheelZoom.disable();
  map.once("click", () => map.scrollWheelZoom.enable());
  document.getElementById("no-line").hidden = places.length > 0;
}

function drawKey({ colours }) {
  const swatches = Object.entries(colours).map(([kind, colour]) => {
    const swatch = element("i");
    swatch.style.setProperty("--kind", colour);
    return element("span", {}, swatch, capital(kind));
  });
  document.getElementById("strip-key").append(...swatches, element("span", {}, "▼ Pothole"), element("span", {}, "Click or drag to move; then scroll to zoom."));
}

function describeUnit({ units }, { chainage, direction }) {
  const unit = chainage !== null && units.findLast((each) => each.direction === direction && each.start_m <= chainage + 0.1);
  const words = document.getElementById("unit-words");
  if (!unit) return words.replaceChildren("This frame is in no unit.");
  const facts = [
    unit.cracked && `${unit.cracked} of ${unit.frames} frames cracked`,
    unit.change && `${unit.change} points since ${unit.since}`,
    unit.marked !== "None" && unit.marked,
    unit.pci && `JTG 5210 PCI ${unit.pci}`,
    unit.frames && unit.is_cracking_only && "cracking only",
  ];
  words.replaceChildren(element("strong", {}, unit.where), " ", element("span", { className: `status ${unit.tone}` }, unit.level), " ", facts.filter(Boolean).join(" · "));
}

function describeFrame({ kilometre, problems }, frame) {
  const words = document.getElementById("frame-words");
  overlay.replaceChildren();
  if (!frame) return words.replaceChildren("The frame could not be loaded.");
  const shape = (tag, points) => overlay.appendChild(document.createElementNS(overlay.namespaceURI, tag)).setAttribute("points", points.join(" "));
  const [xs, ys] = [0, 1].map((axis) => frame.corners.map((corner) => corner[axis]));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  overlay.setAttribute("viewBox", isOn("v") ? `${left} ${top} ${Math.max(...xs) - left} ${Math.max(...ys) - top}` : "0 0 1 1");
  shape("polygon", frame.corners);
  if (frame.kind && frame.kind !== "normal") frame.cracks.forEach(({ lines }) => lines.forEach((line) => shape("polyline", line)));
  const marks = [frame.pothole_m2 && "pothole", frame.patch_m2 && "patch", frame.rutting && "rutting"];
  const title = capital([frame.kind ?? "not assessed", ...marks].filter(Boolean).join(", "));
  const by = frame.corrected ? "by an inspector" : frame.kind ? `by the model, ${Math.round(100 * frame.confidence)}%` : problems[frame.problem];
  const where = frame.chainage_m === null ? "No chainage" : `${kilometre.symbol} ${(frame.chainage_m / 1000 / kilometre.size).toFixed(3)}`;
  const when = frame.file_time_s ? ` at ${Math.floor(frame.file_time_s / 60)}:${(frame.file_time_s % 60).toFixed(2).padStart(5, "0")}` : "";
  words.replaceChildren(element("strong", {}, `${where}: ${title}`), " ", element("span", { className: "hint" }, `${by} · ${frame.source}${when}`));
  picture.alt = `${where}: ${title}`;
  Object.assign(canvas, { ariaValueNow: frame.chainage_m ?? frame.time_s, ariaValueText: picture.alt });
}
