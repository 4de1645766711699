/**
 * The document that `shapelens.reports.viewer` writes. The head holds the wiring as columns of small numbers, which is
 * all that drawing needs; names and attributes are in parts. Nodes, values, groups and types are known by their index.
 */

import type { Program } from "../program/program";

/** The roles from `plumbing` on are folded away. A marker is a value that a loop carries or that branches hand on. */
export const Role = { operator: 0, input: 1, output: 2, marker: 3, plumbing: 4, shape: 5, derived: 6, constant: 7 };

export interface Kind {
  op: string;
  family: string;
  caption: string;
}

export interface ValueType {
  dtype?: string;
  /** Indices into `Head.dims`; absent where the rank is unknown. */
  dims?: number[];
  layout?: string;
  /** In place of a shape, for what is not a tensor. */
  text?: string;
  /** It is in a branch that the inputs rule out. */
  unreached?: boolean;
}

export interface Request {
  shapes?: Record<string, string>;
  dims?: Record<string, number | string>;
  values?: Record<string, string>;
  assume?: string[];
}

export interface ModelInput {
  node: number;
  name: string;
  /** As the request or the file gives them, with none replaced by another that it must equal. */
  sizes: string[] | null;
  /** The kind of control that can fix its contents. */
  control: "bool" | "int" | null;
}

export interface Problem {
  node: number;
  severity: "error" | "warning" | "note";
  message: string;
  explanation?: Explanation;
}

export interface Explanation {
  lines: [label: string, text: string][];
  /** The nodes on the way from the inputs, by the key of their first output, each with what it does to the size. */
  steps: [key: string, text: string][];
}

export interface ModelFunction {
  name: string;
  /** Its first node. */
  node: number;
  callers: [callerFunction: number, call: number][];
  recursive: boolean;
}

export type ChangeStatus = "added" | "removed" | "changed" | "affected";

export interface Diff {
  summary: string;
  breaking: boolean;
  notes: string[];
  sections: { title: string; rows: string[][] }[];
  changes: { status: ChangeStatus; text: string; where: string; nodes: number[] }[];
  status: Record<number, ChangeStatus>;
  fields: Record<number, [field: string, before: string, after: string][]>;
}

export type Amount = [parameters: number, flopsStep: number, bytesStep: number];

export interface Head {
  format: string;
  facts: [name: string, text: string][];
  request: Request;
  nodesPerPart: number;
  parts: string[];
  kinds: Kind[];
  nodes: {
    kind: number[];
    role: number[];
    group: number[];
    /** How far ahead, or behind, the drawn node is that a folded node belongs to. */
    host: number[];
    hint: string[];
    /** How many values it has. They are numbered in the order of the nodes. */
    outputs: number[];
    /** The values that it reads, seen through the plumbing. */
    flow: number[][];
  };
  /** Each value's type. */
  values: number[];
  /** Items of a tuple, each with the operator that made the tuple. */
  adopted: [value: number, node: number][];
  /** Conditions, each with the group that it controls. */
  triggers: [group: number, value: number][];
  /** Neighbours that are alike. */
  runs: { node: number[][]; group: number[][] };
  groups: { parent: number[]; name: string[]; kind: string[]; frame: string[]; family: string[] };
  types: ValueType[];
  /** Each size as it reads at legal sizes, with the step that computes it at any, or -1. */
  dims: [formula: string, step: number][];
  program: Program;
  /** The nodes that need each check to hold, or -1. Its message is about the first. */
  checkNodes: number[][];
  inputs: ModelInput[];
  /** Symbols that are broadcast together. */
  ties: string[][];
  /** Symbols that others decide, such as a mask of `past + seq`, each with its formula's step and symbols. */
  followers: [name: string, step: number, leaders: string[]][];
  contract: string[];
  problems: Problem[];
  /** The symbols that people can set, those of the inputs first and then those of the outputs. */
  sizes: string[];
  /** Legal values for those of the inputs, where any were found. */
  start: Record<string, number>;
  /** A diff has none. */
  cost?: { amounts: Amount[]; nodes: number[]; total: Amount; gaps: string[]; convention: string };
  functions: ModelFunction[];
  /** Where the nodes of another function begin. */
  nodeFunctions: [firstNode: number, owner: number][];
  diff?: Diff;
}

/** Bytes, as steps of a program of its own. `live` has the temporaries at each node of the main function. */
export interface Memory {
  program: Program;
  live: number[];
  peaks: number[];
  weights: number;
  inputs: number;
  outputs: number;
  /** For a decoder whose inputs come back as outputs, a few tokens longer. */
  cache: { perToken: number; shared: number; unshared: number } | null;
}

export interface ValueDetails {
  key: string;
  label?: string;
  contents?: string;
  stored?: string;
  /** The stored type contradicts the inferred one. */
  differs?: boolean;
  quantisation?: string;
}

export interface NodeDetails {
  name: string;
  scope: string;
  attributes: [name: string, text: string][];
  /** Every value that it reads, constants too, seen through the plumbing. */
  operands: number[];
  outputs: ValueDetails[];
}

export interface WeightStatistics {
  figures: [name: string, text: string][];
  histogram: { edges: number[]; counts: number[] } | null;
}
