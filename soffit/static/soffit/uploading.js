// The queue of files on their way to a survey or a drive, and what the page says of it.
import { send } from "./sending.js";
import { timeLeft } from "./time_left.js";

const AT_ONCE = 3;
const PACE_OVER_MS = 20_000;

const part = (name) => document.getElementById(`upload-${name}`);
const { into = "survey" } = document.getElementById("sources").dataset;
const waiting = [];
const unsent = [];
let batch = []; // Everything since the queue was last empty.
let passedOver = 0;
let active = 0;
let isOffline = false;
let sentBytes = 0;
let pace = [];

/**
 * Resolves, when all are dealt with, to an item for each, with its `outcome` and, for a photo, its record.
 * `upload-changed` is announced after each.
 */
export function upload(files, survey, others = 0) {
  if (!active) [batch, passedOver, pace] = [[], 0, []];
  passedOver += others;
  const items = files.map((file) => ({ file, survey, held: 0 }));
  const done = Promise.all(items.map((item) => new Promise((resolve) => (item.resolve = resolve))));
  batch.push(...items);
  waiting.push(...items);
  while (active < AT_ONCE && waiting.length) work();
  show();
  return done;
}

/** `again` gets the files that could not be sent, when the user asks. */
export function onAgain(again) {
  part("again").addEventListener("click", () => again(unsent.splice(0).map(({ file }) => file)));
}

export const isSettled = () => !active && !unsent.length;

async function work() {
  active += 1;
  for (let item; (item = waiting.shift()); ) {
    try {
      const { added, photo } = await send(item.file, item.survey, watch(item));
      Object.assign(item, { photo, outcome: added ? "added" : "duplicate" });
    } catch (error) {
      // The survey itself lists a file that it could not read, unless it now takes none.
      const isListed = into === "survey" && error.status === 400 && error.fields.includes("detail") && !/is signed/.test(error.message);
      item.outcome = isListed ? "unreadable" : "unsent";
      const reason = error instanceof DOMException ? "It could not be read from this device." : error.message;
      if (!isListed) unsent.push({ file: item.file, reason });
    }
    item.held = item.file.size;
    show();
    document.body.dispatchEvent(new Event("upload-changed"));
    item.resolve(item);
  }
  active -= 1;
  show();
}

function watch(item) {
  return {
    held(bytes, wereSent) {
      if (wereSent) sentBytes += Math.max(bytes - item.held, 0);
      item.held = bytes;
      showBytes();
    },
    offline(is) {
      if (is) [item.held, pace] = [0, []];
      isOffline = is;
      showBytes();
    },
  };
}

function show() {
  const count = (outcome) => batch.filter((item) => item.outcome === outcome).length;
  const others = [
    [count("duplicate"), `already in this ${into}`],
    [count("unreadable"), "could not be read"],
    [count("unsent"), "not sent"],
    [passedOver, "passed over as neither photo nor video"],
  ].filter(([number]) => number);
  const lead = active ? `Uploading: ${batch.length - count(undefined)} of ${batch.length}` : `${count("added")} uploaded`;
  part("text").textContent = `${[lead, ...others.map((each) => each.join(" "))].join(", ")}.`;
  part("problems").replaceChildren(
    ...unsent.map(({ file, reason }) =>
      Object.assign(document.createElement("li"), { textContent: `${file.name}: ${reason}` }),
    ),
  );
  part("again").hidden = !unsent.length;
  part("state").hidden = false;
  showBytes();
}

function showBytes() {
  const total = batch.reduce((sum, { file }) => sum + file.size, 0);
  const held = batch.reduce((sum, item) => sum + item.held, 0);
  const now = performance.now();
  pace.push({ at: now, bytes: sentBytes });
  while (pace.length > 2 && now - pace[1].at > PACE_OVER_MS) pace.shift();
  const [ms, bytes] = [now - pace[0].at, sentBytes - pace[0].bytes];
  const left = ms > 1500 && bytes && !isOffline ? `, ${timeLeft((((total - held) / bytes) * ms) / 1000)}` : "";
  const megabytes = (size) => (size / 1e6).toLocaleString("en", { maximumFractionDigits: total < 1e7 ? 1 : 0 });
  Object.assign(part("pace"), { textContent: `${megabytes(held)} of ${megabytes(total)} MB${left}.`, hidden: !active });
  Object.assign(part("bar"), { max: total || 1, value: held, hidden: !active });
  part("offline").hidden = !(active && isOffline);
}

addEventListener("beforeunload", (event) => active && event.preventDefault());
