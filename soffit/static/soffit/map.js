// What every map shares: its layers, and its pins.

import { drawOutlines } from "./outlines.js";

const CHOICE = "soffit-tiles";

export const element = (tag, properties = {}, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

/** Calls `use` with the map, which django-leaflet builds from the settings, and a zoom that suits one structure. */
export function whenReady(use) {
  addEventListener("map:init", ({ detail: { map } }) => {
    map.setMaxBounds([[-89, -200], [89, 200]]);
    use(map, offerTiles(map) ? 15 : 6);
    drawOutlines(map, map.getContainer().dataset.basemap);
  });
}

/** A button for each tile layer. The browser remembers the choice. Returns whether one is on. */
function offerTiles(map) {
  const offered = JSON.parse(document.getElementById("tile-layers").textContent);
  const box = element("div", { className: "tile-choice" });
  let layer;
  function show(name) {
    const chosen = offered.find((each) => each.name === name);
    layer?.remove();
    // Django's policy sends other hosts no Referer, and OpenStreetMap refuses a request without one.
    layer = chosen && L.tileLayer(chosen.url, { attribution: chosen.credit, referrerPolicy: "origin", maxZoom: 19 }).addTo(map);
    for (const button of box.children) button.ariaPressed = button.textContent === name;
  }
  for (const { name, url } of offered) {
    const button = element("button", { type: "button", className: "button small", title: `From ${url.split("/")[2]}, which learns the places that you look at` }, name);
    button.addEventListener("click", () => show((localStorage[CHOICE] = button.ariaPressed === "true" ? "" : name)));
    box.append(button);
  }
  L.DomEvent.disableClickPropagation(box);
  Object.assign(L.control({ position: "bottomright" }), { onAdd: () => box }).addTo(map);
  show(localStorage[CHOICE] ?? offered.find(({ on }) => on)?.name);
  return Boolean(layer);
}

export function pin(position, condition, { findings = 0, suggested = false, grown = 0, ...options } = {}) {
  const zIndexOffset = { poor: 300, fair: 200 }[condition] ?? (findings ? 100 : 0); // A sound neighbour must not hide them.
  const html = findings || grown ? element("i", { className: grown ? "badge growing" : "badge" }, findings > 99 ? "99+" : findings) : "";
  const className = `pin ${condition} ${suggested ? "suggested" : ""}`;
  return L.marker(position, { zIndexOffset, icon: L.divIcon({ className, html, iconSize: [24, 24] }), ...options });
}

/** Good, fair and poor differ in their dashes too. `parts` are lists of [latitude, longitude]. */
export const stroke = (parts, condition) => L.polyline(parts, { className: `stroke ${condition}` });

export const flipped = (parts) => parts.map((part) => part.map(([a, b]) => [b, a]));
