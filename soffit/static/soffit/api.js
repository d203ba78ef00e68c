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
  const data = await response.json().catch(() => null);
  if (response.ok) return { status: response.status, data };
  if (response.status === 401) throw new ApiError("You are signed out. Reload the page and sign in.", 401);
  const reasons = data ? Object.values(data).flat().join(" ") : `The server answered ${response.status}.`;
  throw new ApiError(reasons, response.status, Object.keys(data ?? {}));
}
