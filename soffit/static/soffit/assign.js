// The bar that changes all the selected photos at once.
import { call } from "./api.js";
import { withUnit } from "./lengths.js";
import { select, selected, show } from "./selection.js";
import { refresh } from "./survey.js";

const form = document.getElementById("assign");
const part = (name) => document.getElementById(`assign-${name}`);
const counted = (count) => `${count} photo${count === 1 ? "" : "s"}`;
let shown = "";
let timer;

function change() {
  const { element, span, face, is_overview, source, replace_measured } = form.elements;
  const values = {};
  if (element.value) values.element = element.value === "none" ? null : Number(element.value);
  for (const box of [span, face]) if (box.value.trim()) values[box.name] = box.value.trim().replace(/^-$/, "");
  if (is_overview.value) values.is_overview = is_overview.value === "yes";
  if (source.value) {
    const box = part(source.value);
    values.scale = { source: source.value, ...(box && { [box.name]: withUnit(box) }) };
    values.replace_measured = replace_measured.checked;
  }
  return values;
}

async function save(url, values, describe) {
  form.inert = true;
  try {
    const { data } = await call("POST", url, { photos: [...selected].map(Number), ...values });
    form.reset();
    select([]);
    Object.assign(part("done"), { textContent: describe(data), hidden: false });
    clearTimeout(timer);
    timer = setTimeout(() => (part("done").hidden = true), 10_000);
  } catch (error) {
    form.classList.add("open");
    part("problem").hidden = false;
    part("problem").querySelector("p").textContent = `Not saved. ${error.message}`;
    part("confirm").hidden = !error.fields.includes("confirm_scale");
    part("problem").scrollIntoView({ block: "nearest" });
  }
  form.inert = false;
  refresh();
}

/** A challenge was to the photos and the values as they were. */
function showFields() {
  part("problem").hidden = true;
  for (const each of form.querySelectorAll("[data-source]")) {
    each.hidden = !each.dataset.source.split(" ").includes(form.elements.source.value);
  }
}

form.addEventListener("input", showFields);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  save(form.dataset.url, { ...change(), confirm_scale: event.submitter === part("confirm") }, (done) => {
    const kept = done.kept_scale ? ` The measured scale of ${counted(done.kept_scale)} was kept.` : "";
    return `Saved for ${counted(done.photos)}.${kept}`;
  });
});
part("remove").addEventListener("click", () => {
  if (confirm(`Remove ${counted(selected.size)} from this survey? Uploading them again brings them back.`)) {
    save(form.dataset.remove, {}, (done) => `Removed ${counted(done.photos)}.`);
  }
});
part("clear").addEventListener("click", () => select([]));
part("open").addEventListener("click", () => form.classList.add("open"));
document.addEventListener("keydown", ({ key, target }) => key === "Escape" && !form.contains(target) && select([]));
document.addEventListener("selection-shown", () => {
  if (shown === String([...selected])) return;
  shown = String([...selected]);
  form.hidden = !selected.size;
  if (selected.size) part("done").hidden = true;
  else form.classList.remove("open");
  part("count").textContent = `${counted(selected.size)} selected`;
  showFields();
});
show();
