// A crack's width along its length: coloured on the photo, and plotted.
import { toLatLng } from "./photo_map.js";

const COLOURS = ["#3b6fe0", "#22a7d6", "#2fc08a", "#9bd23c", "#f5d423", "#f79420", "#ee3a24"];
const [WIDE, HIGH] = [300, 70];
const svg = (tag, attributes, ...children) => {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach((pair) => made.setAttribute(...pair));
  made.append(...children);
  return made;
};

export function widthProfile(overlay) {
  const figure = document.getElementById("profile");
  const layers = L.layerGroup().addTo(overlay);
  let shown;

  return async (finding, { unit, scale }) => {
    const key = finding?.widest && `${finding.id}/${finding.box}/${finding.widest}/${scale?.mm_per_px}`;
    if (key === shown) return;
    shown = key;
    layers.clearLayers();
    figure.hidden = true;
    const answer = key && (await fetch(`/findings/${finding.id}/profile.json`).then((response) => response.json()).catch(() => null));
    if (!answer || key !== shown) return;

    const lines = answer.lines.toSorted((a, b) => b.at(-1)[2] - a.at(-1)[2]);
    const widest = lines.flat().reduce((most, station) => Math.max(most, station[3] ?? 0), 0);
    const band = (width) => Math.min(COLOURS.length - 1, Math.floor((COLOURS.length * width) / widest));
    const [steps, bars] = [0, 1].map(() => COLOURS.map(() => []));
    const total = lines.reduce((sum, line) => sum + line.at(-1)[2], 0);
    const stations = [];
    let start = 0;
    for (const line of lines) {
      line.forEach((station, index) => {
        const [, , along, width] = station;
        if (width === null) return;
        const x = (WIDE * (start + along)) / total;
        stations.push({ x, station });
        bars[band(width)].push(`M${x.toFixed(1)} ${HIGH}v${((-HIGH * width) / widest).toFixed(1)}`);
        if (index) steps[band(width)].push([line[index - 1], station].map(toLatLng));
      });
      start += line.at(-1)[2];
    }
    steps.forEach((parts, index) => L.polyline(parts, { color: COLOURS[index], weight: 3, interactive: false }).addTo(layers));

    const size = (value) => `${(answer.in_mm ? value / unit.size : value).toLocaleString("en", { maximumSignificantDigits: 3 })} ${answer.in_mm ? unit.symbol : "px"}`;
    const whole = `Width up to ${size(widest)}, along ${size(total)}`;
    const caption = Object.assign(document.createElement("figcaption"), { textContent: whole });
    const thickness = Math.max(1, (1.3 * WIDE) / stations.length);
    const plot = svg("svg", { viewBox: `0 0 ${WIDE} ${HIGH}`, role: "img", "aria-label": whole }, ...bars.map((d, index) => svg("path", { d: d.join(""), stroke: COLOURS[index], "stroke-width": thickness })));
    const ring = L.circleMarker([0, 0], { radius: 8, color: "#35c6ff", fill: false, interactive: false });
    plot.addEventListener("pointermove", ({ offsetX }) => {
      const x = (offsetX * WIDE) / plot.clientWidth;
      const { station } = stations.reduce((best, each) => (Math.abs(each.x - x) < Math.abs(best.x - x) ? each : best));
      ring.setLatLng(toLatLng(station)).addTo(layers);
      caption.textContent = `Width here: ${size(station[3])}`;
    });
    plot.addEventListener("pointerleave", () => (layers.removeLayer(ring), (caption.textContent = whole)));
    figure.replaceChildren(plot, caption);
    figure.hidden = false;
  };
}
