"""Small MindSpore networks, written with `ops` and `nn`."""

import mindspore as ms
import numpy as np
from mindspore import Tensor, nn, ops


def conv(inner, outer, kernel=3, stride=1, dilation=1, activation=nn.ReLU):
    layer = nn.Conv2d(inner, outer, kernel, stride, "pad", kernel // 2 * dilation, dilation)
    return nn.SequentialCell(layer, nn.BatchNorm2d(outer), activation())


def weight(name, *shape):
    return ms.Parameter(np.ones(shape, "float32"), name=name)


class Yolo(nn.Cell):
    def __init__(self):
        super().__init__()
        self.stem, self.down = conv(12, 8, activation=nn.SiLU), conv(8, 8, stride=2, activation=nn.Mish)
        self.pool, self.head = nn.MaxPool2d(5, 1, "same"), nn.Conv2d(24, 14, 1)

    def construct(self, x):
        x = ops.concat((x[:, :, ::2, ::2], x[:, :, 1::2, ::2], x[:, :, ::2, 1::2], x[:, :, 1::2, 1::2]), 1)
        fine = self.stem(x)
        coarse = self.down(fine)
        coarse = ops.concat((coarse, self.pool(coarse)), 1)
        coarse = ops.ResizeNearestNeighborV2()(coarse, (coarse.shape[2] * 2, coarse.shape[3] * 2))
        x = self.head(ops.concat((fine, coarse), 1))
        batch, _, h, w = x.shape
        x = x.reshape(batch, 2, 7, h, w).transpose(0, 1, 3, 4, 2)
        grid = ops.stack(ops.meshgrid(ops.arange(w), ops.arange(h)), -1).astype(ms.float32)
        return ops.concat((ops.sigmoid(x[..., :2]) + grid, ops.exp(x[..., 2:])), -1).reshape(batch, -1, 7)


class DeepLab(nn.Cell):
    def __init__(self):
        super().__init__()
        self.stem = nn.SequentialCell(conv(3, 8, stride=2, activation=nn.HSwish), nn.AvgPool2d(3, 2))
        self.branches, self.head = nn.CellList([conv(8, 4, dilation=rate) for rate in (1, 3)]), nn.Conv2d(16, 5, 1)

    def construct(self, image):
        x = self.stem(image)
        whole = ops.ResizeBilinearV2()(x.mean((2, 3), True), x.shape[2:])
        x = self.head(ops.concat((whole, self.branches[0](x), self.branches[1](x)), 1))
        return ops.ResizeBilinearV2(True)(x, image.shape[2:]).argmax(1)


class Separator(nn.Cell):
    def __init__(self):
        super().__init__()
        self.encode = nn.Conv1d(1, 4, 8, 4, "valid")
        self.layers = nn.CellList([nn.Conv1d(4, 8, 2, pad_mode="valid", dilation=rate) for rate in (1, 2)])
        self.decode = nn.Conv1dTranspose(4, 1, 8, 4, "valid")

    def construct(self, wave):
        x = self.encode(wave.expand_dims(1))
        for index in range(2):
            both = self.layers[index](ops.pad(x, (index + 1, 0)))
            x = x + ops.tanh(both[:, :4]) * ops.sigmoid(both[:, 4:])
        return wave - self.decode(x).squeeze(1)


class Recogniser(nn.Cell):
    def __init__(self):
        super().__init__()
        self.mel, self.local = nn.Dense(9, 8), nn.Conv1d(8, 16, 3, 2, "valid", group=8)
        self.head = nn.Dense(8, 6)

    def construct(self, wave):
        frames = wave.reshape(wave.shape[0], -1, 16)
        x = self.mel(ops.log1p(ops.square(ops.real(ops.rfft(frames)))))
        x = ops.glu(self.local(x.swapaxes(1, 2)), 1)
        scores = ops.log_softmax(self.head(x.transpose(2, 0, 1)), -1)
        best = scores.argmax(-1)
        return scores, best[1:] != best[:-1], ops.std(x, -1)


class Video(nn.Cell):
    def __init__(self):
        super().__init__()
        self.spatial, self.temporal = nn.Conv3d(3, 4, (1, 3, 3), (1, 2, 2)), nn.Conv3d(4, 4, (3, 1, 1), 1, "valid")
        self.pool, self.up = (
            ops.MaxPool3D((1, 2, 2), (1, 2, 2)),
            nn.Conv3dTranspose(4, 4, (1, 2, 2), (1, 2, 2), "valid"),
        )

    def construct(self, clip):
        x = ops.relu(self.temporal(self.spatial(clip)))
        return ops.concat((x, self.up(self.pool(x))), 1).mean((2, 3, 4))


class GraphAttention(nn.Cell):
    def __init__(self):
        super().__init__()
        self.project, self.score = nn.Dense(5, 8), nn.Dense(16, 1)

    def construct(self, features, edges):
        x, source, target = self.project(features), edges[0], edges[1]
        strength = ops.exp(ops.leaky_relu(self.score(ops.concat((x[source], x[target]), -1))))
        total = ops.unsorted_segment_sum(strength, target, x.shape[0])
        x = ops.tensor_scatter_add(x, target.expand_dims(1), x[source] * strength / total[target])
        return ops.gather(ops.elu(x), ops.topk(x.sum(1), 3)[1], 0).max(0)


class DeepFm(nn.Cell):
    def __init__(self):
        super().__init__()
        self.table, self.deep, self.cross = (
            weight("table", 20, 4),
            nn.Dense(26, 8, activation="relu"),
            weight("c", 26, 1),
        )

    def construct(self, ids, dense):
        distinct, places = ops.unique(ids.reshape(-1))
        x = self.table[distinct][places]
        x = x.reshape(ids.shape[0], ids.shape[1], 4)
        pairs = (ops.square(x.sum(1)) - ops.square(x).sum(1)).sum(1, keepdims=True)
        flat = ops.concat((ops.flatten(x), dense), 1)
        return ops.sigmoid(pairs + self.deep(flat * ops.matmul(flat, self.cross) + flat))


class Denoiser(nn.Cell):
    def __init__(self):
        super().__init__()
        self.rates = Tensor([1, 0.1, 0.01, 0.001], ms.float32)
        self.time, self.stem, self.norm = nn.Dense(8, 8), nn.Conv2d(3, 8, 3), nn.GroupNorm(2, 8)
        self.down, self.qkv = nn.Conv2d(8, 8, 3, 2), nn.Conv2d(8, 24, 1)
        self.up, self.out = nn.Conv2dTranspose(8, 8, 4, 2, "pad", 1), nn.Conv2d(16, 3, 3)

    def construct(self, image, step):
        angles = ops.outer(step, self.rates)
        skip = self.stem(image) + self.time(ops.concat((ops.sin(angles), ops.cos(angles)), 1))[:, :, None, None]
        x = self.down(ops.silu(self.norm(skip)))
        query, key, value = ops.split(self.qkv(x).reshape(x.shape[0], 24, -1), 8, 1)
        x = x + ops.bmm(value, ops.softmax(ops.bmm(key.swapaxes(1, 2), query), 1)).reshape(x.shape)
        return self.out(ops.concat((self.up(x), skip), 1))


class StateSpace(nn.Cell):
    """A selective scan, as a loop over the sequence."""

    def __init__(self):
        super().__init__()
        self.mix, self.select = nn.Conv1d(4, 4, 3, pad_mode="pad", padding=2, group=4), nn.Dense(4, 10)
        self.decay = weight("decay", 4, 3)

    def construct(self, x):
        batch, seq, _ = x.shape
        x = ops.silu(self.mix(x.swapaxes(1, 2))[:, :, :seq]).swapaxes(1, 2)
        step, into, out = ops.split(self.select(x), [4, 3, 3], -1)
        keep = ops.exp(-ops.softplus(step).expand_dims(-1) * self.decay)
        state, place = ops.zeros((batch, 4, 3), ms.float32), 0
        while place < seq:
            state = keep[:, place] * state + x[:, place].expand_dims(-1) * into[:, place].expand_dims(1)
            place += 1
        return ops.matmul(out, state.swapaxes(1, 2)) + ops.cumsum(x, 1)


class Experts(nn.Cell):
    def __init__(self):
        super().__init__()
        self.router, self.experts = nn.Dense(8, 3), nn.CellList([nn.Dense(8, 8, activation="gelu") for _ in range(3)])

    def construct(self, x):
        flat = x.reshape(-1, 8)
        gates, chosen = ops.topk(ops.softmax(self.router(flat)), 2)
        routed, result = (ops.one_hot(chosen, 3) * gates.expand_dims(-1)).sum(1), ops.zeros_like(flat)
        for index in range(3):
            rows = ops.nonzero(routed[:, index])
            result = ops.tensor_scatter_add(result, rows, self.experts[index](ops.gather_nd(flat, rows)))
        return result.reshape(x.shape), ops.sort(routed.mean(0))[0]


class GreedyDecoder(nn.Cell):
    def __init__(self):
        super().__init__()
        self.words, self.cell, self.head = nn.Embedding(12, 6), nn.GRUCell(12, 6), nn.Dense(6, 12)

    def construct(self, ids):
        memory = self.words(ids)
        state, written = memory.mean(1), ids[:, :1]
        while written.shape[1] < ids.shape[1] + 2:
            context = (memory * ops.softmax(ops.bmm(memory, state.expand_dims(2)), 1)).sum(1)
            state = self.cell(ops.concat((self.words(written[:, -1]), context), 1), state)
            written = ops.concat((written, self.head(state).argmax(1).astype(ms.int32).expand_dims(1)), 1)
        return self.words(written)


class Translator(nn.Cell):
    def __init__(self):
        super().__init__()
        self.body = nn.Transformer(8, 2, 1, 1, 16, 0.0, batch_first=True)

    def construct(self, source, target):
        length = target.shape[1]
        return self.body(source, target, tgt_mask=ops.triu(ops.ones((length, length), ms.float32), 1) * -1e4)


class Warp(nn.Cell):
    def __init__(self):
        super().__init__()
        self.flow, self.locate = nn.Conv2d(6, 2, 3), nn.Dense(3, 6)

    def construct(self, first, second):
        grid = ops.affine_grid(self.locate(first.mean((2, 3))).view(-1, 2, 3), first.shape)
        grid = grid + self.flow(ops.concat((first, second), 1)).permute(0, 2, 3, 1)
        return ops.unfold(ops.grid_sample(second, grid), 3, stride=2).amax(1)


class PointNet(nn.Cell):
    def __init__(self):
        super().__init__()
        self.align, self.edge = nn.Dense(3, 9), nn.Dense(6, 8)

    def construct(self, points):
        points = ops.bmm(points, self.align(points).max(1).reshape(-1, 3, 3))
        near = ops.gather(points, ops.topk(-ops.cdist(points, points), 4)[1], 1, 1)
        centre = ops.broadcast_to(points.expand_dims(2), near.shape)
        x = self.edge(ops.concat((centre, near - centre), -1)).max(2)
        return x / ops.norm(x, dim=-1, keepdim=True)


class RoiHead(nn.Cell):
    def __init__(self):
        super().__init__()
        self.body, self.align, self.head = conv(3, 4, stride=2), ops.ROIAlign(2, 2, 0.5), nn.Dense(16, 4)

    def construct(self, image, boxes):
        corners = ops.concat((ops.abs(boxes[:, :2]), ops.abs(boxes[:, :2]) + 2), 1)
        regions = self.align(self.body(image), ops.concat((ops.zeros_like(boxes[:, :1]), corners), 1))
        moved = corners + self.head(ops.flatten(regions))
        overlap = ops.minimum(moved[:, None, 2:], corners[None, :, 2:]) - ops.maximum(
            moved[:, None, :2], corners[:, :2]
        )
        return overlap.clamp(0).prod(-1)


class Autoencoder(nn.Cell):
    """Returns its own loss."""

    def __init__(self):
        super().__init__()
        self.encode = nn.SequentialCell(nn.Conv2d(3, 4, 3, 2), nn.LeakyReLU(), nn.AvgPool2d(2, 2))
        self.decode = nn.Conv2dTranspose(2, 3, 4, 4, "valid")

    def construct(self, image):
        x = self.encode(image)
        mean, spread = x[:, :2], x[:, 2:]
        code = mean + ops.exp(spread) * ops.standard_normal(mean.shape)
        return ops.mse_loss(ops.sigmoid(self.decode(code)), image) + (mean**2 - spread).mean()


class Contrastive(nn.Cell):
    """Returns its own loss."""

    def __init__(self):
        super().__init__()
        self.words, self.norm, self.project = nn.Embedding(20, 8), nn.LayerNorm((8,)), nn.Dense(5, 8)
        self.unit = ops.L2Normalize(1)

    def construct(self, ids, features):
        text = self.unit(ops.gelu(self.norm(self.words(ids))).max(1))
        scores = ops.matmul(text, self.unit(self.project(features)).T)
        return ops.cross_entropy(scores, ids[:, 0]) + ops.logsumexp(scores, 0).mean()


class Physics(nn.Cell):
    """The residual of a differential equation, which takes second derivatives."""

    def __init__(self):
        super().__init__()
        self.net = nn.SequentialCell(nn.Dense(2, 6), nn.Tanh(), nn.Dense(6, 1))

    def slope(self, x):
        return ms.grad(self.net)(x)[:, :1]

    def construct(self, x):
        return ms.grad(self.slope)(x)[:, 0] + ops.sin(self.net(x))[:, 0]


def training(kind, optimiser):
    def build():
        net = kind()
        return nn.TrainOneStepCell(net, optimiser(net.trainable_params(), learning_rate=0.01)).set_train()

    return build
