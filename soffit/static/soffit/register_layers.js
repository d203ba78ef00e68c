// What the home page's map draws from the server's answers: clusters, pins, lines and photos.

import { element, pin, stroke } from "./map.js";

const LABELS = { poor: "poor", fair: "fair", good: "good", not_rated: "not rated" };
const compact = new Intl.NumberFormat("en", { notation: "compact" });

/** Keeps what is still wanted, so that nothing flickers and an open popup stays. */
export function layerSet(map) {
  const shown = new Map();
  return (items, make) => {
    const wanted = new Map(items.map((item) => [JSON.stringify(item), item]));
    for (const [key, layer] of shown) {
      if (!wanted.has(key) && shown.delete(key)) layer.remove();
    }
    for (const [key, item] of wanted) {
      if (!shown.has(key)) shown.set(key, make(item).addTo(map));
    }
  };
}

export function structurePin({ at, name, condition, findings, suggested, grown }) {
  const title = `${name}: ${LABELS[condition]}${suggested ? ", suggested" : ""}${grown ? ", growing" : ""}`;
  return pin(at, condition, { findings, suggested, grown, title });
}

export const structureLine = ({ parts, condition }) => stroke(parts, condition);

/** The surveyed units of one level, over the road's own line. */
export const roadUnits = ({ parts, tone }) => L.polyline(parts, { className: `level ${tone}`, pane: `units-${tone}` });

/** A ring of its mix, worst first from the top. The number of poor ones is written too. */
export function cluster({ at, counts }) {
  const present = Object.keys(LABELS).filter((name) => counts[name]);
  const total = present.reduce((sum, name) => sum + counts[name], 0);
  let turned = 0;
  const arcs = present.map((name) => `var(--${name}) ${turned}turn ${(turned += counts[name] / total)}turn`);
  const ring = element("div", {}, element("b", {}, compact.format(total)));
  ring.style.background = `conic-gradient(${arcs})`;
  if (counts.poor) ring.append(element("span", {}, `${compact.format(counts.poor)} poor`));
  const side = Math.min(50, 28 + 6 * Math.log10(total));
  const title = `${total.toLocaleString("en")} structures: ${present.map((name) => `${counts[name].toLocaleString("en")} ${LABELS[name]}`).join(", ")}`;
  return L.marker(at, { title, icon: L.divIcon({ className: "cluster", html: ring, iconSize: [side, side] }) });
}

/** Photos with no position of their own stand in a row under their structure. */
export function photoPin({ at, url, picture, title, findings, slot }) {
  const link = element("a", { href: url, title }, element("img", { src: picture, alt: title, loading: "lazy" }));
  if (findings) link.append(element("i", { className: "badge" }, findings));
  const iconAnchor = slot === null ? [24, 24] : [24 - 52 * slot, -22];
  return L.marker(at, { keyboard: false, zIndexOffset: -500, icon: L.divIcon({ className: "photo-pin", html: link, iconSize: [48, 48], iconAnchor }) });
}
