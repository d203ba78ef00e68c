// The pages that import a register: showing that work is under way, changing a choice, and the preview's map.

import { drawOutlines } from "./outlines.js";

const busy = document.getElementById("busy");
const COLOUR = "#1a62c0";
const OUTLINES_ZOOM = 8; // Any closer, the outlines would not show which country it is.

function wait(text) {
  Object.assign(busy, { textContent: text, hidden: !text });
  // So that what is imported is always what the page shows.
  for (const form of document.querySelectorAll("main form")) form.inert = Boolean(text);
}
addEventListener("pageshow", () => wait(""));
for (const form of document.querySelectorAll("form[data-busy]")) {
  form.addEventListener("submit", () => wait(form.dataset.busy));
}

const choices = document.getElementById("choices");
choices?.addEventListener("submit", (event) => event.preventDefault());
choices?.addEventListener("change", ({ target: { name, value } }) => {
  const query = new URLSearchParams(location.search);
  for (const [other, column] of [...query].filter(([key]) => key.startsWith("column_"))) {
    // Another sheet or encoding has other headers, and a column fills one field.
    if (name === "layer" || name === "encoding" || (value && column === value)) query.delete(other);
  }
  query.set(name, value);
  wait("Reading the file again…");
  location.search = query;
});

addEventListener("map:init", ({ detail: { map } }) => {
  const sample = JSON.parse(document.getElementById("sample").textContent);
  const renderer = L.canvas({ tolerance: 4 });
  const shapes = sample.map(({ reference, name, condition, latitude, longitude, line }) => {
    const label = document.createElement("span");
    label.textContent = [reference, name, condition].filter(Boolean).join(" · ");
    const dot = { renderer, radius: 4, color: "#fff", weight: 1, fillColor: COLOUR, fillOpacity: 0.9 };
    const shape = line.length
      ? L.polyline(L.GeoJSON.coordsToLatLngs(line, 1), { renderer, color: COLOUR, weight: 4 })
      : L.circleMarker([latitude, longitude], dot);
    return shape.bindTooltip(label, { sticky: true });
  });
  let hasTiles = false;
  map.eachLayer((layer) => (hasTiles ||= layer instanceof L.TileLayer));
  const all = L.featureGroup(shapes);
  map.fitBounds(all.getBounds(), { padding: [30, 30], maxZoom: hasTiles ? 15 : OUTLINES_ZOOM, animate: false });
  map.scrollWheelZoom.disable();
  all.addTo(map);
  drawOutlines(map, map.getContainer().dataset.basemap);
});
