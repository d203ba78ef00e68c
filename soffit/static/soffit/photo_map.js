// A photo that zooms and pans like a map. Positions are photo pixels, with whole numbers at their centres.

export const toLatLng = ([x, y]) => [-(y + 0.5), x + 0.5];
export const toPixel = ({ lat, lng }) => [lng - 0.5, -lat - 0.5];
export const previewOf = ({ id }) => `/photos/${id}/preview.jpg`;

const Tiles = L.TileLayer.extend({
  getTileUrl({ x, y, z }) {
    return `/photos/${this.options.photo}/tiles/${-z}/${x}/${y}.jpg`;
  },
});

export function photoMap(container) {
  const map = L.map(container, { crs: L.CRS.Simple, minZoom: -9, maxZoom: 4, zoomSnap: 0, zoomDelta: 0.75, wheelPxPerZoomLevel: 90, keyboardPanDelta: 40, attributionControl: false, fadeAnimation: false });
  const picture = L.layerGroup().addTo(map);
  let whole;
  const fit = () => map.fitBounds(whole, { paddingTopLeft: [8, 8], paddingBottomRight: [8, 64], animate: false }); // Clear of the tools.

  function show(photo) {
    const { id, width, height, levels, tileSide, previewSide } = photo;
    whole = L.latLngBounds([-height, 0], [0, width]);
    picture.clearLayers();
    map.setMaxBounds(null).setMinZoom(-9);
    fit().setMinZoom(Math.min(0, map.getZoom() - 1)).setMaxBounds(whole.pad(1));
    L.imageOverlay(previewOf(photo), whole, { pane: "tilePane", zIndex: 0, className: "preview" }).addTo(picture);
    // Tiles are fetched only once the preview has run out of pixels.
    const minZoom = Math.ceil(Math.log2(previewSide / Math.max(width, height)) + 0.3);
    if (levels) new Tiles("", { photo: id, tileSize: tileSide, bounds: whole, minZoom: Math.min(0, minZoom), maxZoom: 4, minNativeZoom: 1 - levels, maxNativeZoom: 0, noWrap: true }).addTo(picture);
  }
  map.on("zoomend", () => {
    container.classList.toggle("magnified", map.getZoom() >= 2);
    document.getElementById("zoom").value = `${Math.round(100 * 2 ** map.getZoom())}%`;
  });
  return { map, fit, show };
}
