import { batch, computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import type { Camera } from "../draw/camera";
import { formatView, parseView, type View } from "./view";

const SETTLE_MS = 250;

/** The view, kept in step with the address and the browser's history. */
export class Store {
  readonly view;
  readonly camera;
  readonly screen = signal({ width: 0, height: 0 });
  /** What went wrong last, for the person to read. */
  readonly error = signal("");
  /** The model is being analysed again. */
  readonly busy = signal(false);
  /** A graph has been on screen. */
  readonly drawn = signal(false);
  /** The address says what the view is. It follows after a short rest, since browsers limit how often it may change. */
  readonly addressed = signal(false);

  constructor(fallback: string) {
    const { view, camera } = parseView(location.hash || fallback);
    this.view = signal(view);
    this.camera = signal<Camera | undefined>(camera);
    addEventListener("popstate", () => {
      const { view, camera } = parseView(location.hash);
      batch(() => {
        this.view.value = view;
        this.camera.value = camera ?? this.camera.value;
      });
    });
    effect(() => {
      const address = this.address();
      this.addressed.value = false;
      const timer = setTimeout(() => {
        history.replaceState(null, "", address);
        this.addressed.value = true;
      }, SETTLE_MS);
      return () => clearTimeout(timer);
    });
  }

  address(): string {
    return `#${formatView(this.view.value, this.camera.value)}`;
  }

  /** One field, which signals only when what it says has changed. */
  field<Name extends keyof View>(name: Name): ReadonlySignal<View[Name]> {
    const text = computed(() => JSON.stringify(this.view.value[name]));
    return computed(() => (text.value === undefined ? undefined : this.view.peek()[name]) as View[Name]);
  }

  /** A change that Back does not undo, such as one step of a slider. */
  adjust(change: Partial<View>): void {
    this.view.value = { ...this.view.peek(), ...change };
  }

  /** A change that Back undoes. */
  go(change: Partial<View>): void {
    const before = this.address();
    history.replaceState(null, "", before);
    this.adjust(change);
    if (this.address() !== before) history.pushState(null, "", this.address());
  }

  readonly report = (error: unknown): void => {
    this.error.value = error instanceof Error ? error.message : String(error);
  };
}
