// The token lives in this origin's storage. A cookie would also be sent to every other local port.

import { t } from "./labels.js";

/** Moves the token out of the start-up link. After a restart, a tab goes back to where it was. */
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  localStorage.token = token;
  history.replaceState(null, "", sessionStorage.place ?? "#ask");
}

function gone(signal) {
  if (signal?.aborted) return new DOMException(t("Cancelled."), "AbortError");
  return new Error(t("The console is not running. Start `t2sql serve` again, and open its new link."));
}

export async function request(path, body, signal) {
  const headers = { Authorization: `Bearer ${localStorage.token}`, "Content-Type": "application/json" };
  const options = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(`api/${path}`, { headers, signal, ...options }).catch(() => {
    throw gone(signal);
  });
  if (response.ok) return response;
  if (response.status === 401)
    throw new Error(t("Open the link that `t2sql serve` printed: each start has a token of its own."));
  const reply = await response.json().catch(() => ({}));
  throw new Error(reply.detail ?? `${response.status} ${response.statusText}`);
}

export const get = async (path, parameters) =>
  (await request(`${path}?${new URLSearchParams(parameters)}`)).json();

export const post = async (path, body = {}) => (await request(path, body)).json();

/** Yields each line of a streamed reply as it arrives. Aborting `signal` cancels the server's work too. */
export async function* stream(path, body, signal) {
  const reader = (await request(path, body, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  const read = () =>
    reader.read().catch(() => {
      throw gone(signal);
    });
  let rest = "";
  for (let chunk; !(chunk = await read()).done;) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      if (event.error) throw new Error(event.error);
      yield event;
    }
  }
}
