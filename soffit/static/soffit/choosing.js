// The ways to hand files to a page: dropping, choosing files or a folder, and a phone's camera.

const SYSTEM_FILE = /^\.|^(thumbs\.db|desktop\.ini)$/i;
// What cameras and people leave beside photos. Anything else in a folder is sent, and refused by name.
const SIDECAR = /\.(aae|bin|csv|docx?|gpx|json|kml|log|lrf|lrv|mrk|nav|obs|pdf|rtk|scr|thm|thp|txt|wav|xlsx?|xml|xmp)$/i;

const sources = document.getElementById("sources");

/** The API's route for it. */
export function kindOf({ name }) {
  const suffix = name.slice(name.lastIndexOf(".")).toLowerCase();
  if (suffix === ".srt") return "tracks";
  return sources.dataset.videos.split(",").includes(suffix) ? "videos" : "photos";
}

/** `take` gets the files, and how many others in the folders were passed over. */
export function onFiles(take) {
  const hand = (loose, inFolders) => {
    const kept = inFolders.filter(({ name }) => !SIDECAR.test(name));
    if (loose.length || inFolders.length) take([...loose, ...kept], inFolders.length - kept.length);
  };
  const read = (target) => {
    const files = [...target.files];
    const isVisible = (file) => !file.webkitRelativePath.split("/").slice(1).some((part) => SYSTEM_FILE.test(part));
    if (target.id === "folder") hand([], files.filter(isVisible));
    else hand(target.id === "camera" ? files.map(namedByTime) : files, []);
    target.value = "";
  };
  sources.addEventListener("change", ({ target }) => read(target));
  sources.querySelectorAll("input").forEach(read); // What was chosen while this script was loading.

  // The whole page takes a drop: a near miss would otherwise open the photo and leave the survey.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      event.preventDefault();
      sources.classList.toggle("dragging", type === "dragover");
    });
  }
  document.addEventListener("dragstart", (event) => event.preventDefault()); // A thumbnail is no upload.
  document.addEventListener("drop", async ({ dataTransfer }) => {
    const loose = [];
    const folders = [];
    for (const item of [...dataTransfer.items].filter(({ kind }) => kind === "file")) {
      const entry = item.webkitGetAsEntry();
      if (entry?.isDirectory) folders.push(filesIn(entry));
      else loose.push(item.getAsFile());
    }
    hand(loose, (await Promise.all(folders)).flat());
  });
}

/** An iPhone calls every photo that it takes for a page `image.jpg`. */
function namedByTime(file) {
  const now = new Date(Date.now() - 60_000 * new Date().getTimezoneOffset());
  const time = now.toISOString().slice(0, 19).replace("T", "_").replaceAll(":", "");
  return new File([file], file.name.replace(/^image(?=\.)/, time), { type: file.type });
}

async function filesIn(entry) {
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader();
  const files = [];
  // A folder is listed in batches, of 100 in Chromium, until one comes back empty.
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    files.push(...(await Promise.all(batch.filter(({ name }) => !SYSTEM_FILE.test(name)).map(filesIn))).flat());
  }
  return files;
}
