// Dragging an outline: the place that is held follows the pointer, and its neighbours follow less.
import { toPixel } from "./photo_map.js";

const REACH = 45; // On the screen, along the outline.
const STEP = 6;

const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** With more points on the long sides that pass near the place, so that those can bend. */
const divided = (ring, place, reach, step) =>
  ring.flatMap((a, at) => {
    const b = ring[(at + 1) % ring.length];
    const count = Math.ceil(distance(a, b) / step);
    const points = Array.from({ length: count }, (_, k) => a.map((value, axis) => value + ((b[axis] - value) * k) / count));
    return points.filter((point, k) => !k || distance(point, place) < 1.5 * reach);
  });

/** For a `pointerdown`. `show` is given the outline as it moves. Resolves to the last one, or null if it never moved. */
export function pull(map, outline, down, show) {
  const pixelOf = (event) => toPixel(map.mouseEventToLatLng(event));
  const [start, unit] = [pixelOf(down), 2 ** -map.getZoom()];
  const rings = outline.map((ring) => divided(ring, start, REACH * unit, STEP * unit));
  const gaps = rings.map((ring) => ring.map((point) => distance(point, start)));
  const nearest = Math.min(...gaps.flat());
  const held = gaps.findIndex((each) => each.includes(nearest));
  const ring = rings[held];
  let length = 0;
  const along = ring.map((point, at) => (length += distance(point, ring.at(at - 1))));
  const shares = along.map((here) => {
    const gap = Math.abs(here - along[gaps[held].indexOf(nearest)]);
    return Math.cos((Math.min(Math.min(gap, length - gap) / (REACH * unit), 1) * Math.PI) / 2) ** 2;
  });

  let moved = null;
  const listening = new AbortController();
  map.dragging.disable();
  addEventListener("pointermove", (event) => {
    const now = pixelOf(event);
    if (!moved && distance(now, start) < 3 * unit) return;
    moved = rings.with(held, ring.map((point, at) => point.map((value, axis) => value + shares[at] * (now[axis] - start[axis]))));
    show(moved);
  }, listening);
  return new Promise((resolve) => {
    for (const kind of ["pointerup", "pointercancel"]) addEventListener(kind, () => (listening.abort(), map.dragging.enable(), resolve(moved)), listening);
  });
}
