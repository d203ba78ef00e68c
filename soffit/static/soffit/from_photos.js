// Starting a survey from its photos: a few are shown to the server, which says what structures are near.
import { call } from "./api.js";
import { kindOf, onFiles } from "./choosing.js";
import { isSettled, onAgain, upload } from "./uploading.js";

const SAMPLES = 5;
const SAMPLE_BYTES = 40e6;

const { api } = document.getElementById("sources").dataset;
const form = document.getElementById("choose");
const part = (name) => document.getElementById(`choose-${name}`);
const link = document.getElementById("open-survey");
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const counted = () => `${files.length} file${files.length === 1 ? "" : "s"}`;
const files = [];
let passedOver = 0;
let suggested = [];
let survey;

async function suggest() {
  form.hidden = false;
  part("text").textContent = `${counted()}. Looking for where they were taken…`;
  const small = files.filter((file) => kindOf(file) !== "videos" && file.size < SAMPLE_BYTES);
  const samples = new FormData();
  for (const file of small.filter((_, index) => index % Math.ceil(small.length / SAMPLES) === 0)) samples.append("file", file);
  const found = small.length ? (await call("POST", `${api}locate/`, samples)).data : { structures: [] };
  if (found.date) part("date").value = found.date;
  suggested = found.structures;
  const without = found.positions ? "No structure is near where they were taken" : "No position was found, which is usual";
  part("text").textContent = `${counted()}. ${suggested.length ? "They were taken near:" : `${without}. Find the structure below.`}`;
  list(suggested);
}

/** One is chosen for the user only when it is close, and no other nearly as close. */
function list(structures) {
  const [first, second] = structures.map(({ distance_m }) => distance_m);
  const isClear = first < 150 && !(second < 2 * first + 30);
  part("structures").replaceChildren(
    ...structures.map(({ id, reference, name, distance }, index) => {
      const label = make("label");
      label.append(
        make("input", { type: "radio", name: "structure", value: id, checked: isClear && !index }),
        make("strong", { textContent: `${reference} ${name}` }),
        make("span", { className: "hint", textContent: distance ?? "" }),
      );
      const row = make("li");
      row.append(label);
      return row;
    }),
  );
}

async function search() {
  const q = part("search").value.trim();
  const found = q ? (await call("GET", `${api}structures/?${new URLSearchParams({ q, page_size: 8 })}`)).data.results : suggested;
  if (q === part("search").value.trim()) list(found);
}

async function start() {
  const key = { structure: new FormData(form).get("structure"), date: part("date").value };
  if (!key.structure) throw new Error("Choose the structure.");
  form.inert = true;
  const { results } = (await call("GET", `${api}surveys/?${new URLSearchParams(key)}`)).data;
  survey = results.findLast(({ stage }) => stage !== "signed") ?? (await call("POST", `${api}surveys/`, key)).data;
  form.hidden = true;
  Object.assign(link, { href: document.getElementById("start").dataset.surveys.replace("0", survey.id), hidden: false });
  await send(files, passedOver);
}

async function send(some, others) {
  await upload(some, survey.id, others);
  setTimeout(() => isSettled() && location.assign(link.href)); // Once the queue has wound down.
}

async function attempt(action) {
  part("problem").textContent = "";
  await action().catch((error) => (part("problem").textContent = error.message));
  form.inert = false;
}

onFiles((more, others) => {
  if (survey) return send(more, others);
  files.push(...more);
  passedOver += others;
  attempt(suggest);
});
onAgain(send);
part("search").addEventListener("input", () => attempt(search));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(start);
});
