import { computed } from "@preact/signals";
import type { Graph } from "../graph/graph";
import { FORMULAS, type Numbers } from "../graph/shapes";
import { type Move, mayEqual } from "../program/nearest";
import { type Check, failed, run, slice } from "../program/program";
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
  /** Every node whose check the sizes fail, in order, even one that the model stops before. */
  readonly stops;

  constructor(
    private readonly graph: Graph,
    private readonly store: Store,
  ) {
    const { program, checkNodes } = graph.head;
    const chosen = store.field("sizes");
    const showsNumbers = store.field("numbers");
    const failures = new Map(program.checks.map((check, index) => [check, { check, node: checkNodes[index][0] }]));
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
    // As text, so that an equal list is no change.
    const broken = computed(() =>
      JSON.stringify(failing.value.flatMap((check) => (check.warning ? [] : program.checks.indexOf(check)))),
    );
    this.stops = computed(() =>
      (JSON.parse(broken.value) as number[]).flatMap((index) =>
        checkNodes[index].map((node): Failure => ({ check: program.checks[index], node })),
      ),
    );
  }

  /** The sizes that a value of this symbol sets, which would fail if left behind: its own, its like and its followers. */
  leader(name: string): Move {
    const { head, symbols } = this.graph;
    const names = symbols.together(name);
    const followers = symbols.following(names);
    const steps = slice(
      head.program,
      followers.map(([, step]) => step),
    );
    return (size) => {
      const moved = new Map(names.map((each) => [each, size]));
      const results = run(head.program, new Map([...this.sizes.peek(), ...moved]), steps);
      for (const [each, step] of followers) if (results[step] !== undefined) moved.set(each, Number(results[step]));
      return moved;
    };
  }

  /** Choosing a size turns the labels to numbers, so that its effect shows. */
  choose(chosen: Iterable<[name: string, size: number | undefined]>): void {
    const { sizes, why } = this.store.view.peek();
    const changed = { ...sizes };
    for (const [name, size] of chosen) {
      if (size === undefined) delete changed[name];
      else changed[name] = size;
    }
    this.store.adjust({ sizes: changed, numbers: true, why: why === "failure" ? undefined : why });
  }
}
