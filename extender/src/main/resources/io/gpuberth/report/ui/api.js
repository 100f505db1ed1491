import { sentence } from "./dom.js";

const TIMEOUT_MS = 20000;
const PULSE_MS = 1000;
const PULSE_TIMEOUT_MS = 3000;

/** Fails with a sentence for the user, never with the browser's own words. */
export async function get(path, query = {}, cancel = null, timeout = TIMEOUT_MS) {
  const signal = AbortSignal.any([AbortSignal.timeout(timeout), cancel].filter(Boolean));
  let reply;
  let body;
  try {
    reply = await fetch(`api/v1/${path}?${new URLSearchParams(query)}`, { signal });
    body = await reply.json();
  } catch {
    if (signal.aborted) throw new Error("Berth does not answer.");
    throw new Error(reply ? `The answer (status ${reply.status}) is not from Berth.` : "Berth cannot be reached.");
  }
  if (!reply.ok) throw new Error(`${sentence(body?.error ?? body?.Error ?? `the answer has status ${reply.status}`)}.`);
  return body;
}

/** Reports why the view cannot be trusted, or "". It asks by itself, because a large cluster's lists can take seconds. */
export async function watchStatus(report) {
  for (;;) {
    if (!document.hidden) {
      report(await get("status", {}, null, PULSE_TIMEOUT_MS)
        .then(({ stale }) => stale && `${sentence(stale)}.`, (error) => error.message));
    }
    await new Promise((resolve) => setTimeout(resolve, PULSE_MS));
  }
}
