// A specimen's page: uploading pictures, giving them a scale, and placing the cuts along the bar.
import { withUnit } from "./lengths.js";
import { refresh, save, scaleIn, send } from "./rebar_saving.js";

const zone = document.getElementById("add-pictures");

async function upload(files) {
  const [progress, refusals] = [document.getElementById("sending"), []];
  for (const [index, file] of files.entries()) {
    Object.assign(progress, { hidden: false, textContent: `Uploading ${index + 1} of ${files.length}: ${file.name}` });
    const body = new FormData();
    body.append("specimen", zone.dataset.specimen);
    body.append("file", file);
    await send("POST", "rebar-pictures/", body).catch(({ message }) => refusals.push(`${file.name}: ${message}`));
  }
  progress.hidden = true;
  if (refusals.length) throw new Error(refusals.join("\n"));
}

if (zone) {
  const take = (files) => files.length && save(() => upload(files));
  zone.addEventListener("change", ({ target }) => (take([...target.files]), (target.value = "")));
  for (const kind of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(kind, (event) => {
      event.preventDefault();
      zone.classList.toggle("dragging", kind === "dragover");
      if (kind === "drop") take([...event.dataTransfer.files]);
    });
  }
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.source) return;
  event.preventDefault();
  const [scale, pictures] = [scaleIn(form), form.closest("[data-pictures]").dataset.pictures.trim().split(" ")];
  save(async () => {
    for (const id of pictures) await send("POST", `rebar-pictures/${id}/scale/`, scale);
    document.activeElement.blur();
  });
});

document.addEventListener("change", ({ target }) => {
  if (!target.dataset.section) return;
  save(async () => {
    target.ariaInvalid = true;
    await send("PATCH", `rebar-sections/${target.dataset.section}/`, { position_mm: withUnit(target) || null });
    target.ariaInvalid = null;
  });
});
document.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Enter" || !target.dataset.section) return;
  const inputs = [...document.querySelectorAll("input[data-section]")];
  const next = inputs[inputs.indexOf(target) + 1];
  next ? (next.focus(), next.select()) : target.blur();
});
document.addEventListener("focusout", ({ target, relatedTarget }) => target.dataset.section && !relatedTarget?.closest("#cuts") && refresh());

document.addEventListener("click", ({ target }) => {
  const { remove, confirm: question } = target.dataset;
  if (remove && confirm(question)) save(() => send("DELETE", remove));
});
