import { computed, type ReadonlySignal } from "@preact/signals";
import type { Parts } from "../document/loader";
import type { Explanation, Memory, Request } from "../document/types";
import { Graph, NONE } from "../graph/graph";
import { matchingTypes, search } from "../graph/search";
import { type Host, NEEDS_SERVER } from "../host";
import { Costs } from "./costs";
import { labelsOf, lookOf, markingOf } from "./look";
import { Navigator, type Tools } from "./navigator";
import { follow } from "./pending";
import { Reach } from "./reach";
import { Sizing } from "./sizing";
import type { Store } from "./store";

/** An explanation whose steps point at this document's nodes. */
export interface Trail {
  lines: Explanation["lines"];
  steps: { node: number; text: string }[];
}

/** One document, and everything that the viewer works out from it. */
export class Session {
  readonly graph;
  readonly head;
  readonly navigator;
  readonly sizing;
  readonly costs;
  readonly hits;
  readonly trail;
  readonly reach;
  readonly marking;
  readonly labels;
  readonly look;
  /** The graph and the address have caught up with the view. */
  readonly settled;
  private memory?: Memory;
  private readonly closed = new AbortController();

  constructor(
    readonly parts: Parts,
    readonly store: Store,
    readonly host: Host,
    readonly tools: Tools,
    /** Analyses the model again under another request, or goes back to the first. */
    readonly analyse: (request: Request | undefined) => Promise<void>,
  ) {
    const until = this.closed.signal;
    this.head = parts.head;
    this.graph = new Graph(parts.head);
    this.navigator = new Navigator(this.graph, parts, store, tools, until);
    this.sizing = new Sizing(this.graph, store);
    this.costs = new Costs(this.graph, this.sizing.results, store.field("colour"));

    this.reach = new Reach(this.navigator.folded, this.sizing.stops);

    const query = store.field("query");
    const { results } = this.sizing;
    // As text, so that a slider starts the search again only when other shapes match.
    const types = computed(() => JSON.stringify(matchingTypes(this.graph, query.value, (step) => results.value[step])));
    this.hits = follow(() => (query.value.trim() ? this.find(query.value, types) : undefined), until);

    const why = store.field("why");
    this.trail = follow(() => (why.value ? this.explain(why.value) : undefined), until);
    this.marking = markingOf(this);
    this.labels = labelsOf(this);
    this.look = lookOf(this);
    this.settled = computed(() => !store.busy.value && !this.navigator.building.value && store.addressed.value);
  }

  close(): void {
    this.closed.abort();
  }

  async valueDetails(value: number) {
    const node = this.graph.owner[value];
    return (await this.parts.details(node)).outputs[value - this.graph.firstValue[node]];
  }

  async liveMemory(): Promise<Memory> {
    this.memory ??= await this.ask<Memory>({ ask: "memory" });
    return this.memory;
  }

  ask<Answer>(question: object): Promise<Answer> {
    const { jobs } = this.host;
    return jobs?.ask(this.head.request, question) ?? Promise.reject(new Error(NEEDS_SERVER));
  }

  private async find(query: string, types: ReadonlySignal<string>): Promise<number[]> {
    const matching = types.value;
    const details = await this.parts.allDetails();
    // While the parts load, each key typed and each step of a slider may start a search.
    if (query !== this.store.view.peek().query || matching !== types.peek()) return [];
    return search(this.graph, details, query, JSON.parse(matching));
  }

  private async explain(why: [value: number, axis: number] | "failure"): Promise<Trail> {
    const [details, { lines, steps }] = await Promise.all([this.parts.allDetails(), this.explanation(why)]);
    const makers = new Map(steps.map(([key]) => [key, NONE]));
    for (let node = 0; node < this.graph.size; node++) {
      for (const { key } of details(node).outputs) if (makers.get(key) === NONE) makers.set(key, node);
    }
    const placed = steps.map(([key, text]) => ({ node: makers.get(key) ?? NONE, text }));
    return { lines, steps: placed.filter(({ node }) => node !== NONE) };
  }

  private async explanation(why: [value: number, axis: number] | "failure"): Promise<Explanation> {
    if (why !== "failure") {
      return this.ask({ ask: "dimension", tensor: (await this.valueDetails(why[0])).key, axis: why[1] });
    }
    // The document explains what fails at every size, but these sizes may stop the model sooner.
    const known = this.head.problems.find((problem) => problem.explanation)?.explanation;
    if (known && !this.sizing.failure.peek()) return known;
    return this.ask({ ask: "failure", sizes: Object.fromEntries(this.sizing.sizes.peek()) });
  }
}
