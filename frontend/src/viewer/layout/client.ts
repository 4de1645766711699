import { LayeredLayout } from "./layered";
import type { Layouter } from "./types";

/** So few boxes take less time to lay out than a worker takes to start. */
const FEW_BOXES = 400;

export function layouter(workerScript: string): Layouter {
  const here = new LayeredLayout();
  let worker: Layouter | undefined;
  return async (bodies) => {
    if (bodies.reduce((boxes, { items }) => boxes + items.length, 0) <= FEW_BOXES) return here.run(bodies);
    worker ??= layoutInWorker(workerScript);
    return worker(bodies);
  };
}

function layoutInWorker(script: string): Layouter {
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
