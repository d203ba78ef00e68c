// Setting the offset between a drive's video and its track against the map.
import { call } from "./api.js";
import { setOffset } from "./road_run.js";
import { nearest } from "./road_strip.js";

/** `current` gives the frame on show. Returns `isOpen`, and `show`, which is to be called when that changes. */
export function offsetTool(map, current) {
  const panel = document.getElementById("offset");
  if (!panel) return { isOpen: () => false, show() {} };
  const input = panel.querySelector("input");
  const ring = L.marker([0, 0], { interactive: false, zIndexOffset: 2000, icon: L.divIcon({ className: "halo", iconSize: [30, 30] }) });
  const typed = () => Number(input.value.replace(",", "."));
  let rows, line;

  function show() {
    const time = current().time + typed();
    const next = panel.open && rows ? rows.findIndex(([at]) => at >= time) : -1;
    if (next < 0 || time < rows[0][0]) return ring.remove();
    const [before, after] = [rows[Math.max(0, next - 1)], rows[next]];
    const share = (time - before[0]) / (after[0] - before[0] || 1);
    ring.setLatLng([1, 2].map((axis) => before[axis] + share * (after[axis] - before[axis]))).addTo(map);
    map.panInside(ring.getLatLng(), { padding: [30, 30] });
  }
  /** Where the track passes a spot twice, the pass nearest in time counts. */
  function timeAt(spot) {
    const click = map.project(spot);
    const passes = rows.slice(1).map((after, index) => {
      const [start, end] = [rows[index], after].map(([, ...place]) => map.project(place.slice(0, 2)));
      const foot = L.LineUtil.closestPointOnSegment(click, start, end);
      return { px: foot.distanceTo(click), time: rows[index][0] + (after[0] - rows[index][0]) * (start.distanceTo(foot) / (start.distanceTo(end) || 1)) };
    });
    const least = nearest(passes, ({ px }) => px).px;
    const isDip = ({ px }, index) => px <= least + 6 && px <= (passes[index - 1]?.px ?? px) && px <= (passes[index + 1]?.px ?? px);
    return nearest(passes.filter(isDip), ({ time }) => Math.abs(time - current().time - (typed() || 0))).time;
  }

  panel.addEventListener("toggle", async () => {
    rows ??= (await call("GET", document.getElementById("viewer").dataset.track)).data.rows;
    line ??= L.polyline(rows.map(([, north, east]) => [north, east]), { className: "driven", interactive: false });
    panel.open ? line.addTo(map) : line.remove();
    if (panel.open && !current().place) map.fitBounds(line.getBounds(), { padding: [20, 20], animate: false });
    document.getElementById("no-line").hidden ||= panel.open;
    show();
  });
  map.on("click", ({ latlng }) => {
    if (!(panel.open && rows?.length > 1)) return;
    input.value = (timeAt(latlng) - current().time).toFixed(1);
    show();
  });
  input.addEventListener("input", show);
  panel.addEventListener("submit", (event) => (event.preventDefault(), setOffset(input.value)));
  return { isOpen: () => panel.open, show };
}
