import assert from "node:assert/strict";
import { test } from "node:test";
import { readOwnData } from "../src/viewer/own/data";

const NAMES = new Map([
  ["conv", 0],
  ["=relu, last", 1],
  ["12", 2],
]);

const SAME = {
  clean: 'node,ms\nconv,1234.5\n"=relu, last",0.25\n',
  "a byte-order mark and Windows line ends": '\ufeffnode,ms\r\nconv,1234.5\r\n"=relu, last",0.25\r\n',
  "semicolons and decimal commas": "node;ms\nconv;1234,5\n=relu, last;0,25\n",
  "thousands in German": "node;ms\nconv;1.234,5\n=relu, last;0,25\n",
  "thousands in French": "node;ms\nconv;1\u202f234,5\n=relu, last;0,25\n",
  "thousands in English": 'node,ms\nconv,"1,234.5"\n"=relu, last",0.25\n',
  tabs: "node\tms\nconv\t1234.5\n=relu, last\t2.5E-01\n",
  "title rows, empty rows and a total":
    'Latency, run 3\n,\n\nnode,ms\n\nconv,1234.5\n"=relu, last",0.25\n,\nTotal,1234.75\n',
  "a row of units and mixed line ends": 'node,ms\r\n-,(mean)\nconv,1234.5\r"=relu,\u00a0last",0.25\n',
  "no heading over the names": ',ms\nconv,1234.5\n"=relu, last",0.25\n',
  "a separator hint": "sep=;\nnode;ms\nconv;1234,5\n=relu, last;0,25\n",
  "an index and a text column": ',ms,op,node\n11,1234.5,Conv,conv\n12,0.25,Relu,"=relu, last"\n',
  "a name kept as text": 'node , ms\n conv , 1234.5\n"\'=relu, last",0.25\n12,n/a\n',
  "one row for each run": 'node,ms\nconv,1000\nconv,234.5\n"=relu, last",0.25\n',
  "JSON records": '[{"name": "conv", "ms": 1234.5}, {"name": "=relu, last", "ms": 0.25}]',
  "JSON by name": '\ufeff{"conv": {"ms": 1234.5}, "=relu, last": {"ms": 0.25}}',
  "JSON in a wrapper": '{"run": 3, "nodes": [{"name": "conv", "ms": "1234.5"}, {"name": "=relu, last", "ms": 0.25}]}',
};

for (const [form, text] of Object.entries(SAME)) {
  test(`reads ${form}`, () => {
    const { columns } = readOwnData(text, NAMES);
    assert.deepEqual([...columns.keys()], ["ms"]);
    assert.deepEqual([...(columns.get("ms") ?? [])].flat(), [0, 1234.5, 1, 0.25]);
  });
}

const REFUSED: [string, RegExp][] = [
  ["", /empty/],
  ["node,ms\nother,1\n", /No row names a node/],
  ['node,ms\nconv,"1,234"\n', /“1,234” in row 2 may be a fraction or thousands/],
  ["node;ms\nconv;1.234\n", /“1.234” in row 2/],
  ["node,ms\nconv,1,5\n", /Row 2 has more cells/],
  ["node,ms\nconv,1\n12,#DIV/0!\n", /Row 3 has “#DIV\/0!”/],
  ["node;ms\nconv;1,5\n12;2.5\n", /mixes decimal points and decimal commas/],
  ['{"conv": 1', /not valid JSON/],
];

for (const [text, message] of REFUSED) {
  test(`refuses with ${message}`, () => assert.throws(() => readOwnData(text, NAMES), message));
}

test("a column with units in its cells is named, not dropped in silence", () => {
  const { columns, withUnits } = readOwnData("node,op,time,calls\nconv,Conv,0.41 ms,3\n12,Relu,7µs,1\n", NAMES);
  assert.deepEqual([[...columns.keys()], withUnits], [["calls"], ["time"]]);
});

test("JSON numbers are never read as thousands", () => {
  assert.equal(readOwnData('{"conv": 1.234}', NAMES).columns.get("value")?.get(0), 1.234);
});
