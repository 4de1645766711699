import assert from "node:assert/strict";
import { test } from "node:test";
import { byModel } from "../src/pages/grouping";

function grouped(...paths: string[]): string[][] {
  return byModel(paths.map((path) => ({ path }))).map((files) => files.map(({ path }) => path));
}

test("one model keeps every file", () => {
  assert.deepEqual(grouped("a.onnx", "weights"), [["a.onnx", "weights"]]);
});

test("several models each get their own data", () => {
  assert.deepEqual(grouped("m.onnx", "m_q4.ONNX", "m_q4.onnx_data", "m.onnx_data", "README.md"), [
    ["m.onnx", "m.onnx_data"],
    ["m_q4.ONNX", "m_q4.onnx_data"],
  ]);
  assert.deepEqual(grouped("net_graph.mindir", "net_variables/data_0", "net2.ms"), [
    ["net_graph.mindir", "net_variables/data_0"],
    ["net2.ms"],
  ]);
});
