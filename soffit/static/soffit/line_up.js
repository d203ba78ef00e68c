// Last time's picture over the live camera. The phone's own camera takes the photo, at its full size.

import { call } from "./api.js";

const [video, picture] = document.querySelector(".ghost").children;
const [button, blend, share, take, said] = ["camera", "blend", "share", "take", "said"].map((id) => document.getElementById(id));

function showCamera(stream) {
  for (const track of video.srcObject?.getTracks() ?? []) track.stop();
  video.srcObject = stream;
  [button.hidden, blend.hidden] = [!!stream, !stream];
  picture.style.opacity = stream ? share.value : 1;
}

button.addEventListener("click", async () => {
  try {
    showCamera(await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } }));
    await video.play();
  } catch {
    said.textContent = isSecureContext ? "The camera is not available. Allow this site to use it." : "A browser shows its camera only to an https address.";
  }
});
share.addEventListener("input", () => (picture.style.opacity = share.value));

take?.addEventListener("click", () => showCamera(null)); // A phone lends its camera to one user at a time.
take?.addEventListener("change", async () => {
  const { survey, element, span, face } = take.dataset;
  const body = new FormData();
  body.append("survey", survey);
  body.append("file", take.files[0]);
  said.replaceChildren("Sending…");
  try {
    const { data } = await call("POST", "/api/v1/photos/", body);
    await call("PATCH", `/api/v1/photos/${data.id}/`, { element: element || null, span, face });
    said.replaceChildren(`Added ${data.name}.`);
  } catch (error) {
    const again = Object.assign(document.createElement("button"), { className: "button small", textContent: "Send it again" });
    again.addEventListener("click", () => take.dispatchEvent(new Event("change")));
    said.replaceChildren(`${error.message} `, again);
  }
});
