/** Keeps the regions marked `data-live` as the server would draw them now, and starts the viewer once it is there. */
import { call, sleep } from "./api";

const FIRST_PAUSE = 400;
const LONGEST_PAUSE = 5000;

export async function refresh(): Promise<void> {
  const response = await fetch(location.href);
  if (!response.ok || response.redirected) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const region of document.querySelectorAll("[data-live]")) {
    const next = fresh.getElementById(region.id);
    if (next && !region.isEqualNode(next) && !region.querySelector("[aria-busy]")) region.replaceWith(next);
  }
  startViewer();
}

function startViewer(): void {
  const script = document.getElementById("viewer")?.dataset.script;
  if (script) void import(script);
}

async function follow(): Promise<void> {
  let pause = FIRST_PAUSE;
  while (document.querySelector("[data-wait], [data-pending], [data-live=always]")) {
    const job = document.querySelector<HTMLElement>("[data-wait]")?.dataset.wait;
    const rest = sleep(pause);
    const ended = job && (await hasEnded(job));
    if (!ended) await rest;
    pause = ended ? FIRST_PAUSE : Math.min(pause * 1.2, job ? 1000 : LONGEST_PAUSE);
    // Offline, the next round tries again.
    if (ended || !document.hidden) await refresh().catch(() => sleep(LONGEST_PAUSE));
  }
}

function hasEnded(job: string): Promise<boolean> {
  return call<{ ended_at: string | null }>("GET", `jobs/${job}/?wait=1`).then(
    (reply) => reply.ended_at !== null,
    () => false,
  );
}

export function startLive(): void {
  startViewer();
  void follow();
}
