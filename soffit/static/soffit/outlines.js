function positions(steps) {
  const line = [];
  for (let at = 0, north = 0, east = 0; at < steps.length; at += 2) line.push([(north += steps[at]) / 100, (east += steps[at + 1]) / 100]);
  return line;
}

/** The bundled basemap. It lies beneath any street tiles, so that it shows when they cannot be reached. */
export async function drawOutlines(map, url) {
  map.createPane("outlines").style.zIndex = 150;
  map.attributionControl.addAttribution("Outlines: GSHHG");
  const shared = { renderer: L.canvas({ pane: "outlines", padding: 0.4 }), interactive: false, fillOpacity: 1 };
  const layers = await (await fetch(url)).json();
  const [land, lakes, borders, states] = ["land", "lakes", "borders", "states"].map((name) => layers[name].map(positions));
  // Eurasia and Antarctica come in halves, whose cut an outline would show.
  L.polygon(land.map((ring) => [ring]), { ...shared, color: "#f6f5f0", weight: 1 }).addTo(map);
  L.polygon(lakes, { ...shared, color: "#cfe0ee", stroke: false }).addTo(map);
  L.polyline(states, { ...shared, color: "#d9d7cc", weight: 1 }).addTo(map);
  L.polyline(borders, { ...shared, color: "#b3b0a3", weight: 1 }).addTo(map);
  map.getContainer().dataset.drawn = "";
}
