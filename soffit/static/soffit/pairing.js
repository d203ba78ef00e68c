// Placing the same points in two photos.

const LEAST = 4;
const form = document.getElementById("pairing");
const order = []; // The side of each point, as they were placed.

const sides = [...document.querySelectorAll("[data-picture]")].map((element) => {
  const { picture, width, height } = element.dataset;
  const bounds = [[0.5, -0.5], [0.5 - height, width - 0.5]];
  const map = L.map(element, { crs: L.CRS.Simple, minZoom: -8, maxZoom: 3, zoomSnap: 0, attributionControl: false, doubleClickZoom: false });
  L.imageOverlay(picture, bounds).addTo(map);
  const side = { map: map.fitBounds(bounds), markers: [] };
  const placeInside = (at) => L.latLngBounds(bounds).contains(at) && place(side, at);
  map.on("click", ({ latlng }) => placeInside(latlng));
  element.addEventListener("keydown", ({ key, target }) => key === "Enter" && target === element && placeInside(map.getCenter()));
  return side;
});

function place(side, at) {
  const icon = L.divIcon({ className: "point", iconSize: [16, 16], html: String(side.markers.length + 1) });
  side.markers.push(L.marker(at, { icon, draggable: true, keyboard: false }).on("dragend", update).addTo(side.map));
  order.push(side);
  update();
}

function update() {
  const [ours, theirs] = sides.map(({ markers }) => markers.map((marker) => [marker.getLatLng().lng, -marker.getLatLng().lat]));
  const count = Math.min(ours.length, theirs.length);
  const isEven = ours.length === theirs.length;
  form.elements.points.value = JSON.stringify(ours.slice(0, count).map((point, index) => [...point, ...theirs[index]]));
  form.elements.undo.disabled = !order.length;
  form.elements.save.disabled = !isEven || (count > 0 && count < LEAST);
  form.elements.save.textContent = order.length ? "Pair by these points" : "Pair without points";
  document.getElementById("next").textContent = isEven
    ? `${count} of at least ${LEAST} marks placed.`
    : `Now place point ${count + 1} in the ${ours.length < theirs.length ? "first" : "second"} photo.`;
}

form.elements.undo.addEventListener("click", () => (order.pop().markers.pop().remove(), update()));
for (const row of JSON.parse(form.elements.points.value)) sides.forEach((side, index) => place(side, [-row[2 * index + 1], row[2 * index]]));
update();
