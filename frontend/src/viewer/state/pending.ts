import { effect, type ReadonlySignal, signal } from "@preact/signals";

export interface Pending<T> {
  value?: T;
  error?: string;
  busy: boolean;
}

/** Follows the latest promise that `start` gives, and starts again whenever a signal that it reads changes. */
export function follow<T>(start: () => Promise<T> | undefined, until: AbortSignal): ReadonlySignal<Pending<T>> {
  const state = signal<Pending<T>>({ busy: false });
  const stop = effect(() => {
    let current = true;
    const settle = (result: Partial<Pending<T>>) => {
      if (current) state.value = { ...result, busy: false };
    };
    const promise = start();
    state.value = { busy: Boolean(promise) };
    promise?.then(
      (value) => settle({ value }),
      (error: Error) => settle({ error: error.message }),
    );
    return () => {
      current = false;
    };
  });
  until.addEventListener("abort", stop);
  return state;
}
