// The home page: the map, the list and the filters follow each other, and the address keeps them.

import { whenReady } from "./map.js";
import { cluster, layerSet, photoPin, roadUnits, structureLine, structurePin } from "./register_layers.js";

const PHOTOS_FROM_ZOOM = 15;
const SAME_SPOT_DEGREES = 0.0003; // No zoom would part these.
const [list, form, note] = ["list", "filters", "map-note"].map((id) => document.getElementById(id));
const corners = ([west, south, east, north]) => [[south, west], [north, east]];
const query = (changes = {}) => {
  const values = new URLSearchParams(location.search);
  for (const [name, value] of Object.entries(changes)) value === null ? values.delete(name) : values.set(name, value);
  return values;
};
const remember = (values) => history.replaceState(null, "", values.size ? `?${values}`.replaceAll("%2C", ",") : "/");

/** A loader that drops its last request for each new one, and then never answers the old one. */
function loader(read) {
  let pending;
  return async (url) => {
    pending?.abort();
    const { signal } = (pending = new AbortController());
    try {
      const response = await fetch(url, { signal });
      if (response.redirected) location.reload(); // Signed out.
      if (!response.ok) throw new Error(response.statusText);
      return await response[read]();
    } catch {
      if (!signal.aborted) say("The structures could not be loaded.");
      return new Promise(() => {});
    }
  };
}
const say = (text) => Object.assign(note, { textContent: text, hidden: !text });

whenReady((map, structureZoom) => {
  const [loadList, loadPopup, loadMarkers, loadPhotos, loadRoads] = ["text", "text", "json", "json", "json"].map(loader);
  const [pins, clusters, lines, photos, roads] = [0, 1, 2, 3, 4].map(() => layerSet(map));
  ["good", "fair", "poor"].forEach((tone, order) => (map.createPane(`units-${tone}`).style.zIndex = 410 + order));
  const halo = L.marker([0, 0], { interactive: false, keyboard: false, zIndexOffset: 1000, icon: L.divIcon({ className: "halo", iconSize: [38, 38] }) });
  const row = (id) => list.querySelector(`[data-id="${id}"]`);
  let isOurMove = false;

  function look(bbox, options) {
    isOurMove = true;
    map.fitBounds(corners(bbox), { ...options, animate: false });
    isOurMove = false;
  }
  function showAll() {
    const extent = JSON.parse(document.getElementById("extent").textContent);
    const alone = extent && extent[0] === extent[2] && extent[1] === extent[3];
    if (extent) look(extent, { padding: [60, 60], maxZoom: alone ? structureZoom : 16 });
  }
  async function popup(position, values) {
    const html = await loadPopup(`${list.dataset.popup}?${values}`);
    L.popup({ offset: [0, -6], maxHeight: 340, minWidth: 300 }).setLatLng(position).setContent(html).openOn(map);
  }
  function linked(layer, id) {
    return layer
      .on("click keypress", ({ latlng }) => (row(id)?.scrollIntoView({ block: "nearest" }), popup(latlng ?? layer.getLatLng(), `id=${id}`)))
      .on("mouseover mouseout", ({ type }) => row(id)?.classList.toggle("pointed", type === "mouseover"));
  }
  function open({ at, bbox }) {
    const spread = Math.max(bbox[2] - bbox[0], bbox[3] - bbox[1]);
    if (spread < SAME_SPOT_DEGREES || map.getZoom() === map.getMaxZoom()) popup(at, query({ bbox }));
    else map.setView(L.latLngBounds(corners(bbox)).getCenter(), Math.max(map.getZoom() + 1, Math.min(16, map.getBoundsZoom(corners(bbox), false, [80, 80]))));
  }

  async function refreshMap() {
    const view = query({ bbox: map.getBounds().pad(0.1).toBBoxString(), zoom: map.getZoom() });
    if (map.getZoom() < PHOTOS_FROM_ZOOM) photos([]);
    else loadPhotos(`${list.dataset.photos}?${view}`).then((answer) => photos(map.getZoom() < PHOTOS_FROM_ZOOM ? [] : answer.photos, photoPin));
    loadRoads(`${list.dataset.roads}?${view}`).then((answer) => {
      roads(answer.roads, (each) => linked(roadUnits(each), each.id));
      document.getElementById("road-key").hidden = !answer.roads.length;
    });
    const answer = await loadMarkers(`${list.dataset.markers}?${view}`);
    say(answer.more_lines ? "Only the longest lines are drawn at this zoom." : "");
    lines(answer.lines, (each) => linked(structureLine(each), each.id));
    pins(answer.structures, (each) => linked(structurePin(each), each.id));
    clusters(answer.clusters, (each) => cluster(each).on("click keypress", () => open(each)));
  }
  async function refreshList() {
    list.innerHTML = await loadList(`${list.dataset.url}?${query()}`);
    halo.remove();
    dispatchEvent(new Event("filters-changed"));
  }
  async function refresh(values) {
    remember(values);
    if (values.has("bbox")) refreshMap();
    await refreshList();
    if (!query().has("bbox")) (showAll(), refreshMap());
  }

  const bbox = query().get("bbox");
  if (bbox) look(bbox.split(",").map(Number), { padding: [-3, -3] });
  else showAll();
  refreshMap();
  map.on("moveend", () => {
    if (isOurMove) return;
    const sides = map.getBounds().toBBoxString().split(",").map((side) => Number(Number(side).toFixed(6)));
    refresh(query({ bbox: sides, page: null }));
  });

  function filter({ target }) {
    const values = new URLSearchParams([...new FormData(form)].filter(([name, value]) => value && !(name === "sort" && form.elements.sort.selectedIndex === 0)));
    // What is searched for may be anywhere; the other filters keep the view.
    if (query().has("bbox") && !["q", "portfolio"].includes(target.name)) values.set("bbox", query().get("bbox"));
    refresh(values);
  }
  let typing;
  form.addEventListener("input", (event) => (clearTimeout(typing), (typing = setTimeout(() => filter(event), event.target.name === "q" ? 250 : 0))));
  form.addEventListener("submit", (event) => event.preventDefault());
  for (const type of ["mouseover", "focusin", "mouseleave"]) {
    list.addEventListener(type, ({ target }) => {
      const at = target.closest("[data-at]")?.dataset.at;
      at ? halo.setLatLng(JSON.parse(at)).addTo(map) : halo.remove();
    });
  }
});
