// Requests to `imparse view`. The token is part of the page's own address, so relative ones carry it.

import { update } from "page/state.js";

const GONE = "The server does not answer. Start `imparse view` again, and open the address that it prints.";

/** The answer, or null once the reason for having none is on the page. With a body, the request is a POST. */
export async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const answer = await fetch(path, body ? post : {})
    .then((response) => response.json())
    .catch(() => ({ error: GONE }));
  if (answer.error) update({ notice: { text: answer.error, bad: true } });
  return answer.error ? null : answer;
}
