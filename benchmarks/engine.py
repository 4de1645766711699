"""CPU time of reading and analysing in one process, with imports and output aside."""

import shapelens
from benchmarks.common import Targets, cpu_seconds, model_file
from shapelens.analysis.calls import Calls
from tests.flow_graphs import chain
from tests.graphs import analysed


def read_and_analyse(path):
    analysis = shapelens.load(path).symbolic()
    return analysis.tensors, analysis.constraints, analysis.problems


def main():
    targets = Targets()
    read_and_analyse(model_file("mindir/net_llama"))
    for name in ("mindir/large_flat", "mindir/large_llama"):
        path = model_file(name)
        targets.at_most(f"read and analyse {name}", cpu_seconds(lambda path=path: read_and_analyse(path)), 0.3, " s")

    chains = {count: chain(count, ["z{k} = Neg y{k}"]) for count in (1000, 10_000)}
    for what, work in {
        "calls": lambda made: Calls(made).cycles,
        "inference": lambda made: analysed(made).tensors,
    }.items():
        few, many = (cpu_seconds(lambda made=made, work=work: work(made), runs=2) for made in chains.values())
        print(f"       {what} on 10,000 chained branches: {many:.2f} s")
        targets.at_most(f"{what}, time for 10 times the branches", many / few, 15, "×")

    analysis = shapelens.load(model_file("bench/bert_base")).symbolic({"*": "batch,seq"})
    analysis.evaluate(batch=1, seq=1)

    def evaluate_sizes():
        for seq in range(2, 202):
            result = analysis.evaluate(batch=3, seq=seq)
            assert result.ok and dict(result.tensors)

    targets.at_most("evaluate every tensor of bert_base at a new size", cpu_seconds(evaluate_sizes) * 5, 1, " ms")
    targets.exit()


if __name__ == "__main__":
    main()
