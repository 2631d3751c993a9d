// The token lives in this origin's storage. A cookie would also be sent to every other local port.

import { t } from "./labels.js";

/** Moves the token out of the start-up link, so that it does not stay in the address bar. */
export function takeToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  localStorage.token = token;
  history.replaceState(null, "", "#ask");
}

export async function request(path, body) {
  const headers = { Authorization: `Bearer ${localStorage.token}`, "Content-Type": "application/json" };
  const options = body ? { headers, method: "POST", body: JSON.stringify(body) } : { headers };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error(t("The console is not running. Start `t2sql serve` again, and open its new link."));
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

/** Yields each line of a streamed reply as it arrives. */
export async function* stream(path, body = {}) {
  const reader = (await request(path, body)).body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done;) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    for (const event of lines.map((line) => JSON.parse(line))) {
      if (event.error) throw new Error(event.error);
      yield event;
    }
  }
}
