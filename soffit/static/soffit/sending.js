// Sends one file, or as much of it as the server lacks. The server knows a file by its content,
// so asking first saves the bytes, and sending twice is harmless.
import { ApiError, answerOf } from "./api.js";
import { kindOf } from "./choosing.js";
import { sha256 } from "./sha256.js";

const SILENCE_MS = 90_000; // A connection that has died may say nothing for many minutes.
const LONGEST_PAUSE_MS = 10_000;
const MAX_BREAKS = 8; // Of one file, each just after the server had answered.
const UNREACHABLE = [0, 502, 503, 504];
const TOO_MANY = 429;

const { api, maxBytes, into = "survey" } = document.getElementById("sources").dataset;
// What is sent in parts: a survey's videos, and all the files of a drive.
const [PARTED, OWNER] = into === "drive" ? ["road-files", "run"] : ["videos", "survey"];

/**
 * Resolves to `{ added, photo }`, and outlasts any dropped connection. `watch.held(bytes, sent)` hears how
 * much the server has, and whether it has just been sent; `watch.offline(is)` hears of the connection.
 */
export async function send(file, survey, watch) {
  const kind = into === "drive" ? PARTED : kindOf(file);
  if (kind !== PARTED && file.size > Number(maxBytes)) {
    throw new ApiError(`The file is over the limit of ${maxBytes / 2 ** 30} GiB.`, 413);
  }
  const job = { file, survey, kind, watch, sha256: await sha256(file), breaks: 0, hasSent: false };
  for (let pause = 500; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    try {
      return await (kind === PARTED ? sendInParts : sendWhole)(job);
    } catch (error) {
      if (!UNREACHABLE.includes(error.status)) throw error;
      if (job.breaks >= MAX_BREAKS) throw new ApiError("The connection breaks whenever this file is sent.");
      await file.slice(0, 1).arrayBuffer(); // A memory card that was pulled out fails in the same way.
      watch.offline(true);
      await nextChance(pause);
    }
  }
}

async function sendWhole(job) {
  const { file, survey, kind, sha256 } = job;
  const { results } = (await request(job, "GET", `${kind}/?${new URLSearchParams({ survey, sha256 })}`)).data;
  // A track is matched to its video by name. Sending a photo that failed tries it again.
  const held = results.find((row) => (kind === "tracks" ? row.name === file.name : row.state !== "failed"));
  const answer = held ? { data: held } : await upload(job, `${kind}/`, { survey }, file, 0);
  return { added: answer.status === 201 || (held && job.hasSent), photo: kind === "photos" && answer.data };
}

async function sendInParts(job) {
  const { file, survey, sha256 } = job;
  let video = (await request(job, "POST", `${PARTED}/`, { [OWNER]: survey, sha256, name: file.name, size: file.size })).data;
  job.watch.held(video.received, false);
  for (let offset; (offset = video.received) < file.size; ) {
    const part = file.slice(offset, offset + video.part_size);
    video = (await upload(job, `${PARTED}/${video.id}/part/`, { offset }, part, offset)).data;
  }
  return { added: job.hasSent };
}

async function upload(job, path, fields, content, offset) {
  job.hasSent = true;
  job.breaks += 1;
  const file = new File([content], job.file.name);
  const report = (share) => job.watch.held(offset + share * content.size, true);
  const answer = await request(job, "POST", path, { ...fields, file }, report);
  job.breaks = 0;
  return answer;
}

/** `fetch` tells nothing of an upload's progress. */
async function request(job, method, path, fields, report) {
  const form = fields && new FormData();
  for (const [name, value] of Object.entries(fields ?? {})) form.append(name, value);
  const xhr = Object.assign(new XMLHttpRequest(), { responseType: "json" });
  let timer;
  const stayAlive = () => {
    clearTimeout(timer);
    timer = setTimeout(() => xhr.abort(), SILENCE_MS);
  };
  xhr.upload.addEventListener("progress", ({ loaded, total }) => {
    stayAlive();
    report?.(loaded / total);
  });
  xhr.open(method, api + path);
  xhr.setRequestHeader("X-CSRFToken", document.body.dataset.csrf);
  stayAlive();
  await new Promise((resolve) => {
    xhr.addEventListener("loadend", resolve);
    xhr.send(form);
  });
  clearTimeout(timer);
  if (!UNREACHABLE.includes(xhr.status)) job.watch.offline(false);
  if (xhr.status === TOO_MANY) {
    await nextChance(1000 * Number(xhr.getResponseHeader("Retry-After")) || LONGEST_PAUSE_MS);
    return request(job, method, path, fields, report);
  }
  return answerOf(xhr.status, xhr.response);
}

function nextChance(ms) {
  return new Promise((resolve) => {
    const signal = AbortSignal.timeout(ms);
    signal.addEventListener("abort", resolve);
    addEventListener("online", resolve, { signal });
  });
}
