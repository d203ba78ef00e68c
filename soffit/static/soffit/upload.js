// A survey's upload panel. A typed scale is given once its photos have all arrived, so that they can be compared.
import { call } from "./api.js";
import { kindOf, onFiles } from "./choosing.js";
import { withUnit } from "./lengths.js";
import { refresh } from "./survey.js";
import { onAgain, upload } from "./uploading.js";

const panel = document.getElementById("upload");
const part = (name) => document.getElementById(`upload-${name}`);
const questions = []; // Scales that were not given, each with the reason. The first is shown.

async function add(files, passedOver) {
  const typed = withUnit(part("scale"));
  const items = await upload(files, panel.dataset.survey, passedOver);
  if (!typed) return;
  const photos = items.filter(({ photo }) => photo && !photo.scale).map(({ photo }) => photo.id);
  if (photos.length) await giveScale({ photos, scale: { source: "given", mm_per_px: typed } });
  if (files.some((file) => kindOf(file) === "videos")) {
    ask("The scale is not given to a video, since the camera's distance varies. Select its frames to give them one.");
  }
}

async function giveScale(change) {
  try {
    await call("POST", panel.dataset.assign, change);
    refresh();
  } catch (error) {
    const isChallenge = error.fields.includes("confirm_scale");
    const advice = isChallenge ? "" : " Select the photos to give them one.";
    ask(`The photos are uploaded, but have not been given the scale. ${error.message}${advice}`, isChallenge && change);
  }
}

function ask(text, change) {
  if (text) questions.push({ text, change });
  const [question] = questions;
  part("scaled").hidden = !question;
  part("scaled").querySelector("p").textContent = question?.text ?? "";
  part("scale-all").hidden = !question?.change;
}

for (const name of ["scale-none", "scale-all"]) {
  part(name).addEventListener("click", () => {
    const { change } = questions.shift();
    ask();
    if (name === "scale-all") giveScale({ ...change, confirm_scale: true });
  });
}
document.body.addEventListener("upload-changed", refresh);
document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.dismiss) return;
  await call("DELETE", target.dataset.dismiss).catch((error) => alert(`Not saved. ${error.message}`));
  refresh();
});
onFiles(add);
onAgain(add);
