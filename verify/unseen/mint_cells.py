"""Small MindSpore networks, written with `mint` and Tensor methods."""

import mindspore as ms
from mindspore import mint, nn
from mindspore.mint.nn import functional as f


class Gpt(nn.Cell):
    def __init__(self):
        super().__init__()
        self.words, self.places, self.norm = nn.Embedding(20, 8), nn.Embedding(32, 8), nn.LayerNorm((8,))
        self.qkv, self.out = mint.nn.Linear(8, 24), mint.nn.Linear(8, 20)

    def construct(self, ids):
        batch, seq = ids.shape
        places = ms.ops.arange(seq)
        x = self.words(ids) + self.places(places)
        qkv = mint.permute(self.qkv(self.norm(x)).reshape(batch, seq, 3, 2, 4), (2, 0, 3, 1, 4))
        scores = mint.matmul(qkv[0], qkv[1].swapaxes(-1, -2))
        scores = scores.masked_fill(mint.greater(places[None], places[:, None]), -1e4)
        mixed = mint.matmul(f.softmax(scores, -1), qkv[2]).swapaxes(1, 2).reshape(batch, seq, 8)
        return self.out(mint.add(x, f.silu(mixed)))[:, -1]


class Retention(nn.Cell):
    """Linear attention in chunks of four."""

    def __init__(self):
        super().__init__()
        self.project = mint.nn.Linear(4, 4)

    def construct(self, x):
        shifted = mint.cat((mint.mul(x[:, :1], 0), x[:, :-1]), 1)
        chunks = mint.reshape(self.project(mint.sub(x, shifted)), (x.shape[0], -1, 4, 4))
        memory = ms.ops.cumsum(mint.matmul(chunks.swapaxes(2, 3), chunks), 1)
        y = mint.matmul(mint.sigmoid(chunks), memory).reshape(x.shape)
        y = mint.div(y, mint.sqrt(mint.mean(mint.square(y), -1, True) + 1e-5))
        return mint.where(mint.less(y, 0), mint.exp(y), y), mint.sum(mint.add(x, y), 0)
