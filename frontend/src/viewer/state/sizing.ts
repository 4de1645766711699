import { computed } from "@preact/signals";
import type { Graph } from "../graph/graph";
import { FORMULAS, type Numbers } from "../graph/shapes";
import { mayEqual } from "../program/nearest";
import { type Check, failed, run } from "../program/program";
import type { Store } from "./store";

export interface Failure {
  check: Check;
  node: number;
}

/** The sizes in force, and what the shape program makes of them. */
export class Sizing {
  readonly start;
  readonly sizes;
  readonly results;
  /** For labels: it gives no numbers while they show formulas. */
  readonly numbers;
  /** The first check that the sizes fail, which is where the model would stop, and the first warning. */
  readonly failure;
  readonly warning;
  /** The nodes of all the checks that the sizes fail, in order. It is text, so that an equal list is no change. */
  readonly stops;

  constructor(
    graph: Graph,
    private readonly store: Store,
  ) {
    const { program, checkNodes } = graph.head;
    const chosen = store.field("sizes");
    const showsNumbers = store.field("numbers");
    const failures = new Map(program.checks.map((check, index) => [check, { check, node: checkNodes[index] }]));
    this.start = new Map(Object.entries(graph.head.start));
    // The formulas hold only where a symbol keeps to what was assumed of it.
    const allowed = ([name, size]: [string, number]) =>
      program.symbols.every((symbol) => symbol.name !== name || mayEqual(symbol, size));
    this.sizes = computed(() => new Map([...this.start, ...Object.entries(chosen.value).filter(allowed)]));
    this.results = computed(() => run(program, this.sizes.value));
    this.numbers = computed((): Numbers => {
      const results = this.results.value;
      return showsNumbers.value ? (step) => results[step] : FORMULAS;
    });
    // A check without symbols fails at every size, and is among the document's problems.
    const failing = computed(() => failed(program, this.results.value).filter((check) => check.symbols.length));
    const first = (warning: boolean) =>
      computed((): Failure | undefined => {
        const check = failing.value.find((each) => each.warning === warning);
        return check && failures.get(check);
      });
    this.failure = first(false);
    this.warning = first(true);
    this.stops = computed(() =>
      JSON.stringify(failing.value.filter((check) => !check.warning).map((check) => failures.get(check)?.node)),
    );
  }

  /** Choosing a size turns the labels to numbers, so that its effect shows. */
  choose(names: string[], size: number | undefined): void {
    const { sizes, why } = this.store.view.peek();
    const changed = { ...sizes };
    for (const name of names) {
      if (size === undefined) delete changed[name];
      else changed[name] = size;
    }
    this.store.adjust({ sizes: changed, numbers: true, why: why === "failure" ? undefined : why });
  }
}
