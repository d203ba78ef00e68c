// Saves changes one after another, shows whether they are saved, and tries again while the server is away.
import { call } from "./api.js";

const RETRY_MS = [1000, 2000, 4000, 8000];
const [saved, error] = ["saved", "error"].map((id) => () => document.getElementById(id));
const waiting = [];
const done = []; // The edits that can be undone, latest last.
const ownVersions = new Map();

export const isSaving = () => waiting.length > 0;
export const complain = (text) => Object.assign(error(), { hidden: !text, textContent: text }).scrollIntoView({ block: "nearest" });
const show = (state, text) => Object.assign(saved(), { className: state, textContent: text });

/** Resolves to the server's answer, or to null if it refused. `send` must be harmless to repeat. */
export function save(send, about = "") {
  return new Promise((resolve) => {
    if (waiting.push({ send, resolve, about }) === 1) work();
  });
}

async function work() {
  let said = "Saved";
  for (let tries = 0; waiting.length; ) {
    const [{ send, resolve, about }] = waiting;
    if (!tries) show("busy", "Saving…");
    let answer = null;
    try {
      answer = (await send())?.data ?? {};
    } catch (failure) {
      if ([0, 401, 502, 503, 504].includes(failure.status) || (failure.status === 500 && tries < 2)) {
        const reason = failure.status === 401 ? "You are signed out: sign in on another tab." : failure.message;
        show("failed", `Not saved: ${waiting.length} change${waiting.length > 1 ? "s" : ""}. ${reason} Trying again…`);
        await new Promise((resume) => (setTimeout(resume, RETRY_MS[tries++] ?? 8000), addEventListener("online", resume, { once: true })));
        continue;
      }
      said = null;
      complain(`Not saved${about && `: ${about}`}. ${failure.message}`);
    }
    if (said && answer?.is_undone) said = `Undid: ${answer.text}`;
    tries = 0;
    waiting.shift();
    resolve(answer);
  }
  show(said ? "done" : "failed", said ?? "Not saved");
}

/** A finding is sent at the version that the user saw, or that the user's own edits have since made. */
export function edit(action, findings, fields = {}) {
  const key = Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
  const seen = ({ id, version }) => ({ id, version: Math.max(version, ownVersions.get(id) ?? 0) });
  return save(async () => {
    const answer = await call("POST", "/api/v1/edits/", { action, key, findings: findings.length ? findings.map(seen) : undefined, ...fields });
    done.push({ ...answer.data, address: location.href });
    return noted(answer);
  }, findings.length === 1 ? findings[0].label : "");
}

/** After a change that cannot be undone, so that Undo does not reach past it unnoticed. */
export const stopUndoHere = () => done.push({});

/** Resolves to the edit that was undone, with the `address` of the page where it was made. */
export function undo() {
  let last;
  return save(async () => {
    if (!(last ??= done.pop())) throw new Error("There is nothing to undo.");
    if (!last.id) throw new Error("The last change cannot be undone: change it back instead. Undo again for the one before it.");
    return { data: { ...noted(await call("POST", `/api/v1/edits/${last.id}/undo/`)).data, address: last.address } };
  });
}

function noted(answer) {
  for (const { id, version } of answer.data.findings) ownVersions.set(id, version);
  return answer;
}

// A refusal stays until it has been read.
document.addEventListener("click", ({ target }) => target.id === "error" && complain(""));
addEventListener("beforeunload", (event) => isSaving() && event.preventDefault());
