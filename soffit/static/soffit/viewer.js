// The photo viewer: findings over the photo, decisions on them, their states, and the photo's scale.
import { call } from "./api.js";
import { withUnit } from "./lengths.js";
import { showPhoto, toLatLng, toPixel } from "./photo_map.js";

const byId = (id) => document.getElementById(id);
const container = byId("photo");
const { api, status, survey } = container.dataset;
const { map, fit } = showPhoto(container);
const overlay = L.layerGroup().addTo(map);
const findings = JSON.parse(byId("shapes").textContent).map(addFinding);
let selected;
let picking;

/** Runs a change, and shows why if it was not saved. */
async function saving(change) {
  byId("error").hidden = true;
  try {
    await change();
  } catch (error) {
    Object.assign(byId("error"), { hidden: false, textContent: `Not saved. ${error.message}` });
    byId("error").scrollIntoView({ block: "nearest" });
  }
}

function addFinding({ id, label, colour, box, outline, widest }) {
  const row = document.querySelector(`[data-finding="${id}"]`);
  const shape = L.polygon(outline.map((ring) => ring.map(toLatLng)), { color: colour, fillOpacity: 0 });
  // For a crack the label stands at its widest point.
  const tag = L.circleMarker(toLatLng(widest ?? outline[0][0]), { radius: 9, color: "#fff", weight: 2, fill: false });
  tag.bindTooltip(label, { permanent: true, direction: "right", offset: [4, 0], className: "tag" });
  const bounds = L.latLngBounds(toLatLng(box.slice(0, 2)), toLatLng(box.slice(2)));
  const finding = { id, row, shape, tag, bounds, hasWidth: Boolean(widest) };
  row.querySelector(".swatch").style.background = colour;
  row.addEventListener("click", ({ target, detail: clicks }) => {
    if (target.closest(".overriding")) return;
    if (!target.dataset.decide) select(finding, { zoom: true });
    else if (clicks < 2) decide(finding, target.dataset.decide); // A double click would withdraw it.
  });
  row.querySelector(".overriding form")?.addEventListener("submit", override);
  shape.on("click", () => picking || select(finding, { zoom: false }));
  return finding;
}

function paint(finding) {
  const { row, shape, tag, hasWidth } = finding;
  const [isSelected, isRejected] = [finding === selected, row.dataset.verdict === "rejected"];
  row.classList.toggle("selected", isSelected);
  for (const button of row.querySelectorAll("[data-decide]")) {
    button.setAttribute("aria-pressed", button.dataset.decide === row.dataset.verdict);
  }
  shape.setStyle({ weight: isSelected ? 2.2 : 1.4, dashArray: isRejected ? "3 5" : null });
  tag.setStyle({ opacity: isSelected && hasWidth ? 1 : 0 });
  for (const layer of [shape, tag]) overlay[isRejected && !isSelected ? "removeLayer" : "addLayer"](layer);
}

function select(finding, { zoom }) {
  selected = finding;
  findings.forEach(paint);
  finding.row.scrollIntoView({ block: "nearest" });
  if (zoom) map.fitBounds(finding.bounds, { padding: [60, 60], maxZoom: 1, animate: false });
}

function decide(finding, choice) {
  const verdict = finding.row.dataset.verdict === choice ? "unreviewed" : choice;
  saving(async () => {
    await call("POST", finding.row.dataset.api, { verdict });
    finding.row.dataset.verdict = verdict;
    paint(finding);
    await showStates();
  });
}

function override(event) {
  event.preventDefault();
  const form = event.target;
  const state = event.submitter?.name === "withdraw" ? null : form.elements.state.value;
  saving(async () => {
    await call("POST", form.dataset.api, { state, reason: form.elements.reason.value });
    form.reset();
    await showStates();
  });
}

/** One change can alter any finding's state, so all are fetched again. The view and the forms stay. */
async function showStates() {
  const turn = (showStates.turn = {});
  const html = await fetch(location.pathname).then((answer) => answer.ok && answer.text()).catch(() => null);
  if (turn !== showStates.turn) return;
  const page = new DOMParser().parseFromString(html || "", "text/html");
  if (!page.getElementById("outcome")) return location.reload();
  for (const part of page.querySelectorAll("[data-follows]")) byId(part.id)?.replaceWith(part);
}

/** Resolves to x1, y1, x2, y2 after two clicks. Escape abandons it. */
function pickTwoPoints() {
  stopPicking();
  return new Promise((resolve) => {
    const points = [];
    const marks = L.layerGroup().addTo(map);
    const onClick = ({ latlng, originalEvent }) => {
      if (originalEvent.detail > 1) {
        points.length = 0; // A double click zooms, and picks nothing.
        marks.clearLayers();
        return;
      }
      points.push(...toPixel(latlng));
      L.circleMarker(latlng, { radius: 5, color: "#fff", fillColor: "#1a62c0", fillOpacity: 1 }).addTo(marks);
      byId("prompt").textContent = "Now click the other end.";
      if (points.length === 4) {
        stopPicking();
        resolve(points);
      }
    };
    picking = { marks, onClick };
    map.on("click", onClick);
    container.classList.add("picking");
    Object.assign(byId("prompt"), { hidden: false, textContent: "Click one end of the known length. Scroll or pinch to zoom." });
  });
}

function stopPicking() {
  if (!picking) return;
  map.off("click", picking.onClick).removeLayer(picking.marks);
  container.classList.remove("picking");
  byId("prompt").hidden = true;
  picking = null;
}

for (const form of document.querySelectorAll("form[data-source]")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const { source } = form.dataset;
    const input = form.querySelector("input");
    const points = source === "two_points" ? await pickTwoPoints() : undefined;
    saving(async () => {
      await call("POST", `${api}scale/`, { source, points, ...(input && { [input.name]: withUnit(input) }) });
      location.reload();
    });
  });
}
byId("element")?.addEventListener("change", ({ target }) =>
  saving(() => call("PATCH", api, { element: target.value || null }).then(showStates)),
);
byId("retry")?.addEventListener("click", () => saving(() => call("POST", `${api}retry/`).then(() => location.reload())));
byId("archive")?.addEventListener("click", () => {
  if (confirm("Remove this photo from the survey? Uploading it again brings it back.")) {
    saving(() => call("DELETE", api).then(() => location.assign(survey)));
  }
});

byId("overlay").addEventListener("click", ({ target }) => {
  const show = !map.hasLayer(overlay);
  map[show ? "addLayer" : "removeLayer"](overlay);
  target.setAttribute("aria-pressed", show);
});
byId("fit").addEventListener("click", fit);
byId("native").addEventListener("click", () => map.setView(selected?.tag.getLatLng() ?? map.getCenter(), 0));
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") stopPicking();
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const button = { o: "overlay", f: "fit", 1: "native", n: "next", p: "previous" }[event.key.toLowerCase()];
  if (button) byId(button)?.click();
});

findings.forEach(paint);
const linked = findings.find(({ id }) => location.hash === `#finding-${id}`);
if (linked) select(linked, { zoom: true });

if (status === "waiting") {
  setInterval(async () => {
    const answer = await call("GET", api).catch(() => null);
    if (answer && answer.data.outcome.status !== "waiting") location.reload();
  }, 1000);
}
