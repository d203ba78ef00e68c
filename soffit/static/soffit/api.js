// Calls to the REST API as the signed-in user.

export class ApiError extends Error {
  /** `status` is 0 when the server was not reached; `fields` names what it refused. */
  constructor(message, status = 0, fields = []) {
    super(message);
    Object.assign(this, { status, fields });
  }
}

export async function call(method, url, body) {
  const headers = { "X-CSRFToken": document.body.dataset.csrf };
  if (body && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(url, { method, headers, body }).catch(() => {
    throw new ApiError("The server could not be reached.");
  });
  return answerOf(response.status, await response.json().catch(() => null));
}

/** What `call` returns or throws, for a request that was made another way. */
export function answerOf(status, data) {
  if (status >= 200 && status < 300) return { status, data };
  if (status === 401) throw new ApiError("You are signed out. Reload the page and sign in.", 401);
  const words = (value) => (value && typeof value === "object" ? Object.values(value.detail ? [value.detail] : value).map(words).join(" ") : value);
  throw new ApiError(data ? words(data) : `The server answered ${status}.`, status, Object.keys(data ?? {}));
}
