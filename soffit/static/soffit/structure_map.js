// The small map on a structure's page.

import { flipped, pin, stroke, whenReady } from "./map.js";

whenReady((map, zoom) => {
  const { at, line, condition, suggested } = JSON.parse(document.getElementById("place").textContent);
  map.scrollWheelZoom.disable();
  if (line) {
    const drawn = stroke(flipped(line), condition);
    map.fitBounds(drawn.getBounds(), { padding: [20, 20], maxZoom: 17, animate: false }).addLayer(drawn);
  } else {
    map.setView(at, zoom - 1, { animate: false });
  }
  pin(at, condition, { suggested, title: "This structure" }).addTo(map);
});
