import type { Parts } from "../document/loader";
import type { Explanation, Request } from "../document/types";
import { Graph } from "../graph/graph";
import { search } from "../graph/search";
import type { Host } from "../host";
import { Costs } from "./costs";
import { lookOf } from "./look";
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
  readonly look;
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

    this.reach = new Reach(this.navigator.folded, this.sizing.failure);

    const query = store.field("query");
    this.hits = follow(() => (query.value.trim() ? this.find(query.value) : undefined), until);

    const why = store.field("why");
    this.trail = follow(() => (why.value ? this.explain(why.value) : undefined), until);
    this.look = lookOf(this);
  }

  close(): void {
    this.closed.abort();
  }

  async valueDetails(value: number) {
    const node = this.graph.owner[value];
    return (await this.parts.details(node)).outputs[value - this.graph.firstValue[node]];
  }

  /** The node that makes each value, by the value's name in the file. */
  async nodesByKey(): Promise<Map<string, number>> {
    const nodes = new Map<string, number>();
    const details = await this.parts.allDetails();
    for (let node = 0; node < this.graph.size; node++) {
      for (const { key } of details(node).outputs) if (!nodes.has(key)) nodes.set(key, node);
    }
    return nodes;
  }

  ask<Answer>(question: object): Promise<Answer> {
    const { jobs } = this.host;
    return jobs?.ask(this.head.request, question) ?? Promise.reject(new Error("This needs the shapelens server."));
  }

  private async find(query: string): Promise<number[]> {
    const details = await this.parts.allDetails();
    const results = this.sizing.results.peek();
    return search(this.graph, details, query, (step) => results[step]);
  }

  private async explain(why: [value: number, axis: number] | "failure"): Promise<Trail> {
    const [nodeOf, { lines, steps }] = await Promise.all([this.nodesByKey(), this.explanation(why)]);
    return {
      lines,
      steps: steps.map(([key, text]) => ({ node: nodeOf.get(key) ?? -1, text })).filter(({ node }) => node >= 0),
    };
  }

  private async explanation(why: [value: number, axis: number] | "failure"): Promise<Explanation> {
    if (why !== "failure") {
      return this.ask({ ask: "dimension", tensor: (await this.valueDetails(why[0])).key, axis: why[1] });
    }
    const known = this.head.problems.find((problem) => problem.explanation)?.explanation;
    return known ?? this.ask({ ask: "failure", sizes: Object.fromEntries(this.sizing.sizes.peek()) });
  }
}
