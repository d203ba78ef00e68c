// Sends dropped or chosen files, one request each. The server knows a photo by its content,
// so sending one twice is harmless.
import { ApiError, call } from "./api.js";
import { withUnit } from "./lengths.js";

const AT_ONCE = 3;
const RETRY_AFTER_MS = [0, 1000, 4000];
const SYSTEM_FILE = /^\.|^(thumbs\.db|desktop\.ini)$/i;

const panel = document.getElementById("upload");
const part = (name) => document.getElementById(`upload-${name}`);
const waiting = [];
const unsent = [];
let active = 0;
let counts;

function add(files) {
  if (!active) counts = { total: 0, added: 0, duplicates: 0, unreadable: 0, unsent: 0 };
  const scale = withUnit(part("scale"));
  waiting.push(...files.map((file) => ({ file, scale })));
  counts.total += files.length;
  while (active < AT_ONCE && waiting.length) work();
  show();
}

async function work() {
  active += 1;
  for (let item; (item = waiting.shift()); ) {
    try {
      counts[(await send(item)).status === 201 ? "added" : "duplicates"] += 1;
    } catch (error) {
      if (error.status === 400 && error.fields.includes("detail")) {
        counts.unreadable += 1; // The survey itself now lists it, with the reason.
      } else {
        counts.unsent += 1;
        const about = error.fields.includes("mm_per_px") ? "Check the scale. " : "";
        unsent.push({ file: item.file, reason: about + error.message });
      }
    }
    show();
    document.body.dispatchEvent(new Event("survey-changed"));
  }
  active -= 1;
  show();
  setTimeout(() => document.body.dispatchEvent(new Event("survey-changed")), 600); // Past the throttle.
}

async function send({ file, scale }) {
  if (file.size > Number(panel.dataset.maxBytes)) {
    throw new ApiError(`The file is over the limit of ${panel.dataset.maxBytes / 2 ** 30} GiB.`, 413);
  }
  const form = new FormData();
  form.append("survey", panel.dataset.survey);
  if (scale) form.append("mm_per_px", scale);
  form.append("file", file);
  let failure;
  for (const pause of RETRY_AFTER_MS) {
    await new Promise((resume) => setTimeout(resume, pause));
    try {
      return await call("POST", panel.dataset.url, form);
    } catch (error) {
      failure = error;
      if (error.status >= 400 && error.status <= 500) break;
    }
  }
  throw failure;
}

function show() {
  const done = counts.added + counts.duplicates + counts.unreadable + counts.unsent;
  const others = [
    [counts.duplicates, "already in this survey"],
    [counts.unreadable, "could not be read"],
    [counts.unsent, "not sent"],
  ].filter(([count]) => count);
  const lead = active ? `Uploading: ${done} of ${counts.total}` : `${counts.added} uploaded`;
  part("text").textContent = `${[lead, ...others.map((each) => each.join(" "))].join(", ")}.`;
  Object.assign(part("bar"), { max: counts.total || 1, value: done, hidden: !active });
  part("problems").replaceChildren(
    ...unsent.map(({ file, reason }) =>
      Object.assign(document.createElement("li"), { textContent: `${file.name}: ${reason}` }),
    ),
  );
  part("again").hidden = !unsent.length;
  part("state").hidden = false;
}

async function filesIn(entry) {
  if (SYSTEM_FILE.test(entry.name)) return [];
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader();
  const files = [];
  // A folder is listed in batches, of 100 in Chromium, until one comes back empty.
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    files.push(...(await Promise.all(batch.map(filesIn))).flat());
  }
  return files;
}

document.getElementById("files").addEventListener("change", ({ target }) => {
  add([...target.files]);
  target.value = "";
});
part("again").addEventListener("click", () => add(unsent.splice(0).map(({ file }) => file)));

// The whole page takes a drop: a near miss would otherwise open the photo and leave the survey.
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    event.preventDefault();
    panel.classList.toggle("dragging", type === "dragover");
  });
}
document.addEventListener("dragstart", (event) => event.preventDefault()); // A thumbnail is no upload.
document.addEventListener("drop", async ({ dataTransfer }) => {
  const items = [...dataTransfer.items].filter((item) => item.kind === "file");
  const dropped = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry) : [item.getAsFile()];
  });
  add((await Promise.all(dropped)).flat());
});
addEventListener("beforeunload", (event) => active && event.preventDefault());
