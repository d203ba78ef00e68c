// Placing a structure on its form: a click or a drag moves it, and a line is drawn point by point.

import { flipped, pin, stroke, whenReady } from "./map.js";

const MAX_HANDLES = 300;
const byId = (id) => document.getElementById(id);
const inputs = ["id_latitude", "id_longitude"].map(byId);
const rounded = (latlng) => [latlng.wrap().lat, latlng.wrap().lng].map((degrees) => Number(degrees.toFixed(6)));

whenReady((map, zoom) => {
  const typed = byId("id_line").value; // After a refused save, what was drawn. Otherwise empty, for no change.
  let parts = flipped(JSON.parse(typed || byId("line").textContent) ?? []);
  let isDrawing = false;
  const marker = pin([0, 0], "picked", { title: "The chosen position", draggable: true });
  const line = stroke(parts, "picked").addTo(map);
  const handles = L.layerGroup().addTo(map);

  function draw() {
    const points = parts.flat();
    line.setLatLngs(parts);
    handles.clearLayers();
    for (const point of points.length <= MAX_HANDLES ? points : []) {
      const handle = L.marker(point, { draggable: true, title: "A point of the line", icon: L.divIcon({ className: "handle", iconSize: [14, 14] }) });
      handle.addTo(handles).on("drag", ({ latlng }) => (Object.assign(point, rounded(latlng)), line.setLatLngs(parts))).on("dragend", changed);
    }
    byId("draw").textContent = isDrawing ? "Finish line" : points.length ? "Extend line" : "Draw a line";
    byId("undo-point").hidden = !(isDrawing && points.length);
    byId("remove-line").hidden = !points.length;
    byId("how").textContent = isDrawing ? "Click along the structure." : points.length ? "Drag a point to reshape the line, or the pin to move it." : "Click the map to place the structure, or type or paste its position.";
  }
  function changed() {
    const whole = parts.filter((part) => part.length > 1);
    byId("id_line").value = JSON.stringify(whole.length ? flipped(whole) : null);
    byId("id_line_pin").value = JSON.stringify(map.hasLayer(marker) ? rounded(marker.getLatLng()).reverse() : null);
    draw();
  }
  /** A line goes along with its pin. */
  function moveTo([lat, lng]) {
    const moved = parts.length && map.hasLayer(marker);
    if (moved) {
      const from = marker.getLatLng();
      parts = parts.map((part) => part.map(([a, b]) => rounded(L.latLng(a + lat - from.lat, b + lng - from.lng))));
    }
    marker.setLatLng([lat, lng]).addTo(map);
    if (parts.length && (moved || byId("id_line").value)) changed();
  }
  function place(latlng) {
    rounded(latlng).forEach((degrees, index) => (inputs[index].value = degrees));
    moveTo(rounded(latlng));
  }
  function follow() {
    // Map sites copy a position as one "latitude, longitude" pair.
    const pair = inputs[0].value.match(/^\s*(-?\d+\.\d+)[,;\s]+(-?\d+\.\d+)\s*$/);
    if (pair) inputs.forEach((input, index) => (input.value = pair[index + 1]));
    const [lat, lng] = inputs.map((input) => Number(input.value.trim().replace(",", ".") || NaN));
    if (Math.abs(lat) <= 90 && Math.abs(lng) <= 180) {
      moveTo([lat, lng]);
      map.setView([lat, lng], Math.max(zoom, map.getZoom()), { animate: false });
    }
  }

  map.on("click", ({ latlng }) => {
    if (isDrawing) {
      if (!parts.length) parts.push([]);
      marker.remove();
      parts.at(-1).push(rounded(latlng));
      changed();
    } else if (!parts.length) {
      place(latlng);
    }
  });
  let grabbedAt;
  marker.on("dragstart", () => (grabbedAt = marker.getLatLng())).on("dragend", () => {
    const dropped = marker.getLatLng();
    marker.setLatLng(grabbedAt);
    place(dropped);
  });
  byId("draw").addEventListener("click", () => {
    isDrawing = !isDrawing;
    map.doubleClickZoom[isDrawing ? "disable" : "enable"]();
    if (!isDrawing && parts.flat().length && !map.hasLayer(marker)) place(parts.flat().length > 1 ? line.getCenter() : L.latLng(parts[0][0]));
    draw();
  });
  byId("undo-point").addEventListener("click", () => {
    parts.at(-1).pop();
    parts = parts.filter((part) => part.length);
    changed();
  });
  byId("remove-line").addEventListener("click", () => {
    [parts, isDrawing] = [[], false];
    changed();
    follow();
  });
  inputs.forEach((input) => input.addEventListener("change", follow));
  follow();
  if (parts.length) map.fitBounds(line.getBounds(), { padding: [70, 70], maxZoom: 17, animate: false });
  draw();
});
