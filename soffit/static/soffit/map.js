// The map in its three uses: the whole register, one structure, and picking a position.

const container = document.getElementById("map");
const { mode, basemap, markers, latitude, longitude, status } = container.dataset;
const STRUCTURE_ZOOM = { outlines: 6, tiles: 15 };

// django-leaflet builds the map from the settings, and then announces it.
addEventListener("map:init", ({ detail: { map } }) => {
  let hasTiles = false;
  map.eachLayer((layer) => (hasTiles ||= layer instanceof L.TileLayer));
  map.setMaxBounds([[-89, -200], [89, 200]]);
  ({ register: showRegister, show: showOne, pick })[mode](map, STRUCTURE_ZOOM[hasTiles ? "tiles" : "outlines"]);
  drawOutlines(map);
});

/** Beneath any street tiles, so that it shows when they cannot be reached. */
async function drawOutlines(map) {
  map.createPane("outlines").style.zIndex = 150;
  map.attributionControl.addAttribution("Outlines: GSHHG");
  const shared = { renderer: L.canvas({ pane: "outlines", padding: 0.4 }), interactive: false, fillOpacity: 1 };
  const { land, lakes, borders, states } = await (await fetch(basemap)).json();
  // Eurasia and Antarctica come in halves, whose cut an outline would show.
  L.polygon(land.map((ring) => [ring]), { ...shared, color: "#f6f5f0", weight: 1 }).addTo(map);
  L.polygon(lakes, { ...shared, color: "#cfe0ee", stroke: false }).addTo(map);
  L.polyline(states, { ...shared, color: "#d9d7cc", weight: 1 }).addTo(map);
  L.polyline(borders, { ...shared, color: "#b3b0a3", weight: 1 }).addTo(map);
  container.dataset.drawn = "";
}

function pin(position, kind, { text = "", title = "" } = {}) {
  const iconSize = [Math.max(26, 12 + 8 * text.length), 26];
  const zIndexOffset = { defects: 200, incomplete: 100 }[kind] ?? 0; // A sound neighbour must not hide them.
  return L.marker(position, { title, zIndexOffset, icon: L.divIcon({ className: `pin ${kind}`, html: text, iconSize }) });
}

function showOne(map, zoom) {
  map.setView([latitude, longitude], zoom - 1, { animate: false }).scrollWheelZoom.disable();
  pin([latitude, longitude], status, { title: "This structure" }).addTo(map);
}

function showRegister(map, zoom) {
  const { south, west, north, east } = JSON.parse(document.getElementById("extent").textContent);
  if (south !== null) {
    const alone = south === north && west === east;
    map.fitBounds([[south, west], [north, east]], { padding: [70, 70], maxZoom: alone ? zoom : 16, animate: false });
  }
  const note = document.getElementById("map-note");
  const shown = new Map();
  let latest;

  async function refresh() {
    const q = new URLSearchParams(location.search).get("q") ?? "";
    const request = (latest = fetch(`${markers}?${new URLSearchParams({ q, bbox: map.getBounds().pad(0.1).toBBoxString() })}`));
    const answer = await request.then((response) => response.json()).catch(() => null);
    if (request !== latest) return;
    note.hidden = answer && !answer.more;
    note.textContent = answer ? "Not every structure fits at this zoom. Zoom in, or search." : "The structures could not be loaded.";
    if (!answer) return;
    const wanted = new Set(answer.structures.map(({ id }) => id));
    for (const [id, marker] of shown) {
      if (!wanted.has(id) && shown.delete(id)) marker.remove();
    }
    for (const structure of answer.structures.filter(({ id }) => !shown.has(id))) {
      const options = { text: String(structure.findings || ""), title: structure.name };
      const marker = pin([structure.latitude, structure.longitude], structure.status ?? "not_surveyed", options);
      shown.set(structure.id, marker.bindPopup(() => popup(structure)).addTo(map));
    }
  }
  map.on("moveend", refresh);
  refresh();
}

function popup({ id, name, reference, surveyed_on: surveyedOn, description }) {
  const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const box = element("div", { className: "popup" });
  box.append(
    element("a", { href: `/structures/${id}/`, textContent: name }),
    element("span", { className: "hint", textContent: surveyedOn ? `${reference} · ${surveyedOn}` : reference }),
    element("span", { textContent: description ?? "Not surveyed." }),
  );
  return box;
}

function pick(map, zoom) {
  const inputs = ["id_latitude", "id_longitude"].map((id) => document.getElementById(id));
  const marker = pin([0, 0], "picked", { title: "The chosen position" });
  const fill = (values) => inputs.forEach((input, index) => (input.value = values[index]));

  function follow() {
    // Map sites copy a position as one "latitude, longitude" pair.
    const pair = inputs[0].value.match(/^\s*(-?\d+\.\d+)[,;\s]+(-?\d+\.\d+)\s*$/);
    if (pair) fill(pair.slice(1));
    const [lat, lng] = inputs.map((input) => Number(input.value.trim().replace(",", ".") || NaN));
    if (Math.abs(lat) <= 90 && Math.abs(lng) <= 180) {
      marker.setLatLng([lat, lng]).addTo(map);
      map.setView([lat, lng], Math.max(zoom, map.getZoom()), { animate: false });
    }
  }
  map.on("click", ({ latlng }) => {
    const { lat, lng } = latlng.wrap();
    fill([lat.toFixed(6), lng.toFixed(6)]);
    marker.setLatLng(latlng).addTo(map);
  });
  inputs.forEach((input) => input.addEventListener("change", follow));
  follow();
}
