// What the viewer shows: one photo with its findings, the selected one, and the way on to the next photo.
import { isDrawing, stopDrawing } from "./drawing.js";
import { photoMap, previewOf, toLatLng } from "./photo_map.js";
import { complain, isSaving } from "./saving.js";
import { widthProfile } from "./width_profile.js";

const byId = (id) => document.getElementById(id);
const { map, fit, show } = photoMap(byId("photo"));
const overlay = L.layerGroup().addTo(map);
const outlines = L.layerGroup().addTo(overlay);
const showProfile = widthProfile(overlay);
const ahead = new Map(); // Pages fetched before they are asked for, by address.
let turn = 0;

export const stage = { map, fit, overlay, photo: null, selected: null };
const dataIn = (page) => JSON.parse(page.getElementById("shown").textContent);

async function fetchPage(address) {
  const html = await fetch(address).then((answer) => answer.ok && answer.text()).catch(() => null);
  const page = new DOMParser().parseFromString(html || "", "text/html");
  return page.getElementById("shown") && page;
}

export function paint() {
  const { photo, selected } = stage;
  outlines.clearLayers();
  for (const finding of photo.findings) {
    const { id, verdict, colour, outline, widest, label } = finding;
    const [row, isSelected] = [document.querySelector(`[data-finding="${id}"]`), finding === selected];
    row.dataset.verdict = verdict;
    row.classList.toggle("selected", isSelected);
    row.querySelector(".swatch").style.background = colour;
    for (const button of row.querySelectorAll("[data-decide]")) button.ariaPressed = button.dataset.decide === verdict;
    if (verdict === "rejected" && !isSelected) continue;
    const style = { color: colour, fillOpacity: 0, weight: isSelected ? 2.2 : 1.4, dashArray: verdict === "rejected" ? "3 5" : null };
    L.polygon(outline.map((ring) => ring.map(toLatLng)), style).on("click", () => isDrawing() || select(finding)).addTo(outlines).bringToBack();
    // For a crack the label stands at its widest point.
    const at = toLatLng(widest ?? outline[0][0]);
    if (isSelected && widest) L.circleMarker(at, { radius: 9, color: "#fff", weight: 2, fill: false, interactive: false }).addTo(outlines);
    L.marker(at, { keyboard: false, interactive: false, icon: L.divIcon({ className: "tag", html: label, iconSize: null, iconAnchor: [-11, 9] }) }).addTo(outlines);
  }
  showProfile(selected, photo);
}

export function select(finding, { zoom = false } = {}) {
  stage.selected = finding ?? null;
  paint();
  if (!finding) return zoom && fit();
  document.querySelector(`[data-finding="${finding.id}"]`).scrollIntoView({ block: "nearest" });
  if (zoom) map.fitBounds([finding.box.slice(0, 2), finding.box.slice(2)].map(toLatLng), { padding: [70, 70], maxZoom: 1, animate: false });
}

/** The worst first, and then the least certain. */
export const toReview = () =>
  stage.photo.findings.filter(({ verdict }) => verdict === "unreviewed").sort((a, b) => (b.state ?? 1.5) - (a.state ?? 1.5) || a.confidence - b.confidence);

/** One change can alter any finding's state, so all are fetched again. The view and the forms stay. */
export async function refresh(selectedId) {
  if (isSaving()) return;
  const mine = ++turn;
  const page = await fetchPage(location.href);
  if (mine !== turn || isSaving() || !page) return;
  for (const part of page.querySelectorAll("[data-follows]")) byId(part.id)?.replaceWith(part);
  const wanted = selectedId ?? stage.selected?.id;
  stage.photo = dataIn(document);
  stage.selected = stage.photo.findings.find(({ id }) => id === wanted) ?? null;
  selectedId ? select(stage.selected) : paint();
}

/** Asked twice before it arrives, it opens once. */
export async function open(address, { remember = true } = {}) {
  if (open.coming === address) return;
  open.coming = address;
  const page = (await ahead.get(address)) || (await fetchPage(address));
  if (open.coming !== address) return;
  open.coming = null;
  if (!page) return complain("That photo could not be loaded.");
  stopDrawing();
  if (remember) history.pushState(null, "", address);
  document.title = page.title;
  const error = byId("error");
  byId("panel").replaceWith(page.getElementById("panel"));
  byId("error").replaceWith(error);
  turn += 1;
  arrive();
}

function arrive() {
  stage.photo = dataIn(document);
  outlines.clearLayers();
  show(stage.photo);
  const linked = stage.photo.findings.find(({ id }) => location.hash === `#finding-${id}`);
  select(linked ?? (location.search.includes("queue") ? toReview()[0] : null), { zoom: Boolean(linked) });
  ahead.clear();
  setTimeout(fetchAhead, 120); // Once this one is on the screen.
}

async function fetchAhead() {
  const next = byId("next")?.href;
  if (!next || ahead.has(next)) return;
  const page = await ahead.set(next, fetchPage(next)).get(next);
  if (page) Object.assign((stage.coming = new Image()), { src: previewOf(dataIn(page)) }).decode().catch(() => {});
}

arrive();
addEventListener("popstate", () => open(location.href, { remember: false }));
setInterval(() => stage.photo.status === "waiting" && refresh(), 1500);
