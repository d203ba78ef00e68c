// A photo that zooms and pans like a map. Positions are photo pixels, with whole numbers at their centres.

export const toLatLng = ([x, y]) => [-(y + 0.5), x + 0.5];
export const toPixel = ({ lat, lng }) => [lng - 0.5, -lat - 0.5];

export function showPhoto(container) {
  const { preview, full } = container.dataset;
  const [width, height, previewSide] = ["width", "height", "previewSide"].map((key) => Number(container.dataset[key]));
  const whole = L.latLngBounds([-height, 0], [0, width]);
  const map = L.map(container, {
    crs: L.CRS.Simple,
    minZoom: -9,
    maxZoom: 4,
    zoomSnap: 0,
    zoomDelta: 0.75,
    wheelPxPerZoomLevel: 90,
    attributionControl: false,
    maxBounds: whole.pad(1),
  });
  const fit = () => map.fitBounds(whole, { paddingTopLeft: [8, 8], paddingBottomRight: [8, 64] }); // Clear of the tools.
  fit().setMinZoom(Math.min(0, map.getZoom() - 1));
  L.imageOverlay(preview, whole, { pane: "tilePane" }).addTo(map);

  // The full picture is fetched only once the preview has run out of pixels.
  let detailed = Math.max(width, height) <= previewSide;
  function onZoom() {
    const zoom = 2 ** map.getZoom();
    if (!detailed && zoom * devicePixelRatio * Math.max(width, height) > previewSide * 1.15) {
      detailed = true;
      L.imageOverlay(full, whole, { pane: "tilePane" }).addTo(map);
    }
    container.classList.toggle("magnified", zoom >= 4);
    document.getElementById("zoom").value = `${Math.round(zoom * 100)}%`;
  }
  map.on("zoomend", onZoom);
  onZoom();
  return { map, fit };
}
