import assert from "node:assert/strict";
import { test } from "node:test";
import { scaled } from "../src/viewer/format";
import { span } from "../src/viewer/graph/cards";
import { shortNames } from "../src/viewer/graph/symbols";
import { renamed } from "../src/viewer/state/requests";
import { formatView, parseView, type View } from "../src/viewer/state/view";

test("an address holds the whole view", () => {
  const view: View = {
    open: [3, 14],
    selection: { what: "group", ids: [15, 16] },
    sizes: { h: 250, 高: 3 },
    numbers: true,
    raw: true,
    colour: "flops",
    tab: "cost",
    query: "op:/a&b#c/",
    why: [7, 2],
    request: { dims: { a: "b + 1" } },
  };
  const camera = { x: -12, y: 400, zoom: 0.75 };
  assert.deepEqual(parseView(`#${formatView(view, camera)}`), { view, camera });
  assert.deepEqual(parseView(formatView({ ...view, open: [] })).view.open, []);
});

test("what does not parse in an address is left out", () => {
  assert.deepEqual(parseView("#node=x&size.h=1e999&at=1_2_0&request={&why=3"), parseView(""));
});

test("renaming leaves no setting for a name that is gone", () => {
  const named = renamed({}, "a", "n", ["a", "b"]);
  const tied = renamed(named, "b", "n", ["n", "b"]);
  assert.deepEqual(renamed(tied, "n", "4", ["n"]).dims, { a: "4", b: "4" });
  const toOwn = renamed({}, "b", "a", ["a", "b"]);
  assert.deepEqual(renamed(toOwn, "a", "4", ["a"]).dims, { a: "4", b: "4" });
});

test("a symbol's name is shortened only where no other could be meant", () => {
  const short = (...names: string[]) => [...shortNames(names).values()];
  assert.deepEqual(short("batch_size", "sequence_length", "past_sequence_length"), ["batch", "seq", "past_seq"]);
  assert.deepEqual(short("batch_size", "batch", "a_size", "a_length"), ["batch_size", "batch", "a_size", "a_length"]);
  assert.deepEqual(short("a_size_size", "a_size"), ["a_size_size", "a"]);
});

test("names and numbers read well", () => {
  assert.equal(span(["past.0.key", "past.29.key"]), "past.0–29.key");
  assert.equal(span(["past.0.key", "past.0.value", "past.1.key"]), "past.0–1.*");
  assert.deepEqual(
    [0, 999, 999_999, 4_089_184_256].map((each) => scaled(each, "B")),
    ["0 B", "999 B", "1 MB", "4.09 GB"],
  );
});
