// A picture of cut ends: its scale, and each end's outline, which can be changed.
import { draw, isDrawing } from "./drawing.js";
import { photoMap, toLatLng } from "./photo_map.js";
import { pull } from "./rebar_pulling.js";
import { complain, save, scaleIn, send } from "./rebar_saving.js";

const byId = (id) => document.getElementById(id);
const { map, fit, show } = photoMap(byId("photo"));
const route = `rebar-pictures/${byId("photo").dataset.picture}/`;
const layers = L.layerGroup().addTo(map);
const undoing = [];
const known = new Map(); // Each section as last heard of, which a save knows before the page does.
let [sections, selectedId, isPulling] = [[], null, false];

const latLngsOf = (outline) => outline.map((ring) => ring.map(toLatLng));

function paint() {
  if (isPulling) return;
  sections = JSON.parse(byId("shown").textContent).sections;
  if (!sections.some(({ id }) => id === selectedId)) selectedId = sections.length === 1 ? sections[0].id : null;
  layers.clearLayers();
  for (const section of sections) {
    const { id, number, outline, hasProblem } = section;
    const isSelected = id === selectedId;
    if (!(known.get(id)?.version > section.version)) known.set(id, section);
    document.querySelector(`[data-section="${id}"]`).classList.toggle("selected", isSelected);
    const style = { color: hasProblem ? "#ffb020" : "#19e0ff", fillOpacity: 0, weight: isSelected ? 2 : 1.2, smoothFactor: 0, dashArray: hasProblem ? "6 5" : null };
    const shape = L.polygon(latLngsOf(outline), style).on("click", () => isSelected || select(id)).addTo(layers);
    L.marker(shape.getBounds().getNorthWest(), { keyboard: false, interactive: false, icon: L.divIcon({ className: "tag", html: String(number), iconSize: null }) }).addTo(layers);
    if (isSelected && "canEdit" in byId("photo").dataset) addGrip(shape, id);
  }
  document.querySelector("[data-do=undo]")?.toggleAttribute("disabled", !undoing.length);
}

function addGrip(shape, id) {
  const grip = L.polygon(shape.getLatLngs(), { className: "grip", fill: false, opacity: 0, weight: 18 });
  grip.on("add", () => grip.getElement().addEventListener("pointerdown", async (event) => {
    if (event.button || isDrawing()) return;
    isPulling = true;
    const { version, outline: before } = known.get(id);
    const outline = await pull(map, before, event, (moved) => shape.setLatLngs(latLngsOf(moved)));
    isPulling = false;
    if (outline) reshape({ outline, version });
  }));
  grip.addTo(layers);
}

function select(id) {
  selectedId = id;
  paint();
  if (!selectedId) return;
  document.querySelector(`[data-section="${selectedId}"]`).scrollIntoView({ block: "nearest" });
  map.fitBounds(L.latLngBounds(latLngsOf(known.get(selectedId).outline).flat()).pad(0.25), { animate: false });
}

async function patch(id, change) {
  const { version, outline, drawn_by } = await send("PATCH", `rebar-sections/${id}/`, { version: known.get(id).version, ...change });
  known.set(id, { version, outline, drawn: Boolean(drawn_by) });
}

const reshape = (change, id = selectedId) =>
  save(async () => {
    const { outline, drawn } = known.get(id);
    await patch(id, change);
    undoing.push(() => patch(id, { outline: drawn ? outline : null }));
  });

async function withPolygon(prompt, use) {
  const id = selectedId;
  const points = await draw(map, { closed: true, describe: () => `${prompt} Double-click or press Enter to finish.` });
  if (points) use(points, id);
}

const actions = {
  fit,
  overlay: (button) => (button.ariaPressed = map.hasLayer(layers) ? (layers.remove(), false) : (layers.addTo(map), true)),
  takeAway: () => withPolygon("Click round what is not sound steel.", (points, id) => reshape({ take_away: points }, id)),
  add: () => withPolygon("Click round the steel that was left out.", (points, id) => reshape({ add: points }, id)),
  redraw: () => withPolygon("Click along the edge of the sound steel.", (points, id) => reshape({ outline: [points] }, id)),
  accept: () => reshape({ outline: known.get(selectedId).outline }),
  revert: () => reshape({ outline: null }),
  drawNew: () =>
    withPolygon("Click along the edge of the sound steel.", (points) =>
      save(async () => {
        const { id } = await send("POST", "rebar-sections/", { picture: byId("photo").dataset.picture, outline: [points] });
        selectedId = id;
        undoing.push(() => send("DELETE", `rebar-sections/${id}/`));
      }),
    ),
  remove() {
    const id = selectedId;
    save(() => send("DELETE", `rebar-sections/${id}/`).then(() => undoing.push(() => send("POST", `rebar-sections/${id}/restore/`))));
  },
  undo: () => save(() => undoing.pop()?.()),
  retry: () => save(() => send("POST", `${route}retry/`)),
  removePicture(button) {
    if (confirm("Remove this picture? Uploading it again brings it back.")) send("DELETE", route).then(() => (location = button.dataset.then), ({ message }) => complain(message));
  },
};

document.addEventListener("click", ({ target }) => {
  const [button, row] = [target.closest("[data-do]"), target.closest("[data-section]")];
  if (button) actions[button.dataset.do](button);
  else if (target.dataset.restore) save(() => send("POST", `rebar-sections/${target.dataset.restore}/restore/`));
  else if (row) select(Number(row.dataset.section));
});

byId("scale").addEventListener("submit", async (event) => {
  event.preventDefault();
  const scale = { ...scaleIn(event.target), for_same_size: Boolean(byId("for_same_size")?.checked) };
  if (scale.source === "two_points") {
    fit();
    const points = await draw(map, { most: 2, describe: () => "Click the two ends of the known length. Zoom in to place them exactly." });
    if (!points) return;
    scale.points = points.flat();
  }
  if (await save(() => send("POST", `${route}scale/`, scale))) byId("scale").open = false;
});

byId("photo").addEventListener("dblclick", (event) => event.stopPropagation(), true); // It ends a drawing, and must not zoom too.
show(JSON.parse(byId("shown").textContent));
const linked = Number(location.hash.replace("#cut-", ""));
linked ? select(linked) : paint();
addEventListener("refreshed", paint);
