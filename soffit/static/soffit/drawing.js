// Drawing a line or an outline on the photo, by clicks or from the keyboard.
import { toLatLng, toPixel } from "./photo_map.js";

let current;
export const isDrawing = () => Boolean(current);
export const stopDrawing = () => current?.finish(null);

/** Resolves to the points, or to null if given up. `describe` gives the prompt for the points so far. */
export function draw(map, { describe, closed = false, most = Infinity }) {
  stopDrawing();
  const prompt = document.getElementById("prompt");
  const points = [];
  const layers = L.layerGroup().addTo(map);
  const least = closed ? 3 : 2;

  function show(pointer) {
    const all = pointer && points.length ? [...points, pointer] : points;
    layers.clearLayers();
    L[closed ? "polygon" : "polyline"](all.map(toLatLng), { color: "#35c6ff", weight: 2, interactive: false }).addTo(layers);
    for (const point of points) L.circleMarker(toLatLng(point), { radius: 3, color: "#fff", weight: 2, interactive: false }).addTo(layers);
    prompt.firstChild.textContent = describe(all);
    prompt.querySelector("[name=done]").hidden = points.length < least;
  }
  function add(latlng) {
    points.push(toPixel(latlng));
    points.length === most ? current.finish(points) : show();
  }
  const end = () => points.length >= least && current.finish(points);
  const events = {
    click: ({ latlng, originalEvent }) => (originalEvent.detail > 1 ? end() : add(latlng)),
    mousemove: ({ latlng }) => show(toPixel(latlng)),
    move: () => show(toPixel(map.getCenter())),
  };
  const keys = { " ": () => add(map.getCenter()), Backspace: () => (points.pop(), show()), Enter: end, Escape: stopDrawing };
  const listening = new AbortController();
  document.addEventListener("keydown", (event) => keys[event.key] && (event.preventDefault(), keys[event.key]()), listening);
  prompt.addEventListener("click", ({ target }) => ({ done: end, cancel: stopDrawing })[target.name]?.(), listening);

  function setUp(on) {
    map[on ? "on" : "off"](events).doubleClickZoom[on ? "disable" : "enable"]();
    map.getContainer().classList.toggle("picking", on);
    prompt.hidden = !on;
  }
  setUp(true);
  map.getContainer().focus();
  show();
  return new Promise((resolve) => {
    current = {
      finish(result) {
        current = null;
        listening.abort();
        layers.remove();
        setUp(false);
        resolve(result);
      },
    };
  });
}

/** The length of a drawn line, on the surface if the photo has a scale. */
export function lengthOf(points, { scale, unit }) {
  const h = scale?.homography;
  const onSurface = ([x, y]) => {
    if (!h) return [x, y].map((value) => value * (scale?.mm_per_px ?? 1));
    const [a, b, depth] = h.map((row) => row[0] * x + row[1] * y + row[2]);
    return depth > 0 ? [a / depth, b / depth] : [NaN, NaN];
  };
  const length = points.map(onSurface).reduce((sum, [x, y], at, all) => sum + (at ? Math.hypot(x - all[at - 1][0], y - all[at - 1][1]) : 0), 0);
  if (!scale) return `${length.toFixed(1)} px. This photo has no scale.`;
  if (Number.isNaN(length)) return "That is beyond the reach of the scale.";
  const figure = (mm, digits) => (mm / unit.size).toLocaleString("en", { maximumSignificantDigits: digits });
  return `${figure(length, 4)} ± ${figure(length * scale.relative_error + scale.mm_per_px, 2)} ${unit.symbol}`;
}
