import pytest

from shapelens.symbolic import product
from tests.graphs import apply


@pytest.mark.parametrize(
    ("op", "operands", "attributes", "cost"),
    [
        ("Add", ["n,1", "4"], {}, {"flops": "4*n"}),
        ("Sum", ["n", "n", "n"], {}, {"flops": "2*n"}),
        ("Cast", ["n"], {"to": 10}, {}),
        ("Softmax", ["n,4"], {}, {"flops": "20*n"}),
        ("ReduceMean", ["n,4"], {}, {"flops": "4*n"}),
        ("MatMul", ["b,n,8", "8,4"], {}, {"macs": "32*b*n"}),
        ("Gemm", ["n,8", "4,8", "4"], {"transB": 1}, {"macs": "32*n", "flops": "4*n"}),
        ("com.microsoft:MatMulNBits", ["n,32", "uint8[4,1,16]", "4"], {"K": 32, "N": 4}, {"macs": "128*n"}),
        ("Einsum", ["b,n,8", "b,m,8"], {"equation": "bnd,bmd->bnm"}, {"macs": "8*b*m*n"}),
        ("Einsum", ["2,3", "3,4", "4,5"], {"equation": "ij,jk,kl->il"}, {"macs": "64"}),
        ("Einsum", ["n", "m"], {"equation": "i,j->ij"}, {"flops": "m*n"}),
        ("Einsum", ["n,m"], {"equation": "ij->ji"}, {}),
        ("DFT", ["n,8,1"], {}, {"flops": "120*n"}),
        ("DFT", ["1,n,1"], {}, {"uncounted": "1"}),
        ("Det", ["3,3"], {}, {"uncounted": "1"}),
    ],
)
def test_cost(op, operands, attributes, cost):
    totals = {}
    for work in apply("onnx", op, *operands, **attributes).work:
        totals[work.kind] = totals.get(work.kind, 0) + product(work.factors)
    assert {kind: str(total) for kind, total in totals.items()} == cost
