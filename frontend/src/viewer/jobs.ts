/** The server's jobs, for what the browser cannot work out from the document. */

import { fetchOk } from "./document/loader";
import type { Request } from "./document/types";

const WAIT = "?wait=20";

export interface Job {
  id: string;
  state: "queued" | "running" | "done" | "failed" | "cancelled";
  error: string;
  files_url: string;
  downloads: { name: string; size: number; url: string }[];
}

export class Jobs {
  constructor(
    private readonly url: string,
    private readonly version: string,
    private readonly csrf: string,
  ) {}

  /** Resolves when the job is done, and rejects with its sentence if it fails. */
  async run(kind: string, request: Request, options: object = {}): Promise<Job> {
    let job = (await this.send("POST", this.url + WAIT, { version: this.version, kind, request, options })) as Job;
    while (job.state === "queued" || job.state === "running") {
      job = await (await fetchOk(`${this.url}${job.id}/${WAIT}`)).json();
    }
    if (job.state !== "done") throw new Error(job.error || "The job was cancelled.");
    return job;
  }

  async ask<Answer>(request: Request, question: object): Promise<Answer> {
    const job = await this.run("question", request, question);
    return (await fetchOk(`${job.files_url}result.json`)).json();
  }

  async send(method: string, url: string, body: object): Promise<unknown> {
    const headers = { "Content-Type": "application/json", "X-CSRFToken": this.csrf };
    const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
    const answer = await response.json().catch(() => undefined);
    if (!response.ok) throw new Error(answer?.error?.message ?? `The server answered ${response.status}.`);
    return answer;
  }
}
