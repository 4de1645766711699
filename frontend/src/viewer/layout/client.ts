import type { Layouter } from "./types";

export function layoutInWorker(script: string): Layouter {
  const worker = new Worker(script);
  let failure: Error | undefined;
  worker.addEventListener("error", ({ message }) => {
    failure = new Error(`The graph could not be laid out: ${message ?? "the layout script did not load"}.`);
  });
  return (bodies) =>
    new Promise((resolve, reject) => {
      if (failure) return reject(failure);
      const { port1, port2 } = new MessageChannel();
      const done = new AbortController();
      worker.addEventListener("error", () => reject(failure), { signal: done.signal });
      port1.onmessage = ({ data }) => {
        done.abort();
        port1.close();
        resolve(data);
      };
      worker.postMessage(bodies, [port2]);
    });
}
