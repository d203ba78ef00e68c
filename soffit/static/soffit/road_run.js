// A drive's page: uploading its files, following its analysis, and the buttons that change it.
import { call } from "./api.js";

const POLL_MS = 1000;
const { id, url, structure, actions } = document.getElementById("run").dataset;
const error = document.getElementById("error");
let isUploading = false;

/** Shows why it failed, or else the page afresh. */
export async function change(send, next = () => location.reload()) {
  try {
    next(await send());
  } catch (failure) {
    Object.assign(error, { hidden: false, textContent: failure.message }).scrollIntoView({ block: "nearest" });
  }
}
export const setOffset = (typed) => change(() => call("PATCH", url, { offset_s: typed.trim() || null }));
const analyse = () => call("POST", `${url}analyse/`);

document.addEventListener("click", ({ target }) => {
  const { date, remove, plan, quantity, unit, setOffset: offset } = target.dataset;
  if ("analyse" in target.dataset) change(analyse);
  if (offset !== undefined) setOffset(offset);
  if (date) change(() => call("PATCH", url, { date }));
  if (remove && confirm("Remove this file from the drive?")) change(() => call("DELETE", remove));
  if (plan) {
    target.disabled = true;
    change(() => call("POST", actions, { structure, title: plan, quantity, unit }), ({ data }) => location.assign(`/actions/${data.id}/`));
  }
});

async function follow() {
  const run = (await call("GET", url).catch(() => null))?.data;
  if (run && !["queued", "running"].includes(run.state) && !isUploading) return location.reload();
  if (run) document.querySelector("#reading progress").value = run.read_share;
  if (run?.read_share) document.getElementById("mark-early")?.removeAttribute("hidden");
  setTimeout(follow, POLL_MS);
}
if (document.getElementById("reading")) follow();

async function offerUpload() {
  const [{ onFiles }, { isSettled, onAgain, upload }] = await Promise.all([import("./choosing.js"), import("./uploading.js")]);
  let batches = 0;
  async function add(files, passedOver) {
    [batches, isUploading] = [batches + 1, true];
    await upload(files, id, passedOver);
    if (--batches) return;
    await analyse().catch(() => null); // With only a track so far, there is nothing to analyse.
    if (isSettled()) location.reload();
  }
  onFiles(add, /\.gpx$/i);
  onAgain(add);
}
if (document.getElementById("sources")) offerUpload();
