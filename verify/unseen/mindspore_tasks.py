"""MindSpore networks for restoration, forecasting, retrieval and chemistry. The first six return their own loss."""

import mindspore as ms
from mindspore import nn, ops
from mindspore_cells import conv, weight


class SuperResolution(nn.Cell):
    """Sub-pixel convolution over a bilinear base, with a total-variation penalty."""

    def __init__(self):
        super().__init__()
        self.shrink, self.body = nn.AvgPool2d(2, 2), nn.Conv2d(3, 12, 3, 1, "valid")
        self.bend, self.shuffle = nn.PReLU(12), ops.DepthToSpace(2)
        self.pad, self.grow = nn.Pad(((0, 0), (0, 0), (1, 1), (1, 1)), "REFLECT"), ops.ResizeBilinearV2()

    def construct(self, image):
        small = self.shrink(image)
        x = self.shuffle(self.bend(self.body(self.pad(small))))
        x = x + self.grow(small, x.shape[2:])
        return ops.mse_loss(x, image) + (x[:, :, 1:] - x[:, :, :-1]).abs().mean()


class Forecaster(nn.Cell):
    """A causal, dilated convolution with a gate, and the pinball loss."""

    def __init__(self):
        super().__init__()
        self.causal, self.head = nn.Conv1d(2, 8, 3, 1, "valid", dilation=2), nn.Dense(4, 3)
        self.pad = nn.Pad(((0, 0), (0, 0), (4, 0)))

    def construct(self, past, future):
        signal, gate = ops.split(self.causal(self.pad(past.swapaxes(1, 2))), 4, 1)
        x = (ops.tanh(signal) * ops.sigmoid(gate))[:, :, ::2]
        error = future[..., None] - self.head(x[:, :, -future.shape[1] :].swapaxes(1, 2))
        return ops.maximum(0.9 * error, -0.1 * error).mean()


class Distiller(nn.Cell):
    """A student that matches its teacher's Gram matrix and soft labels."""

    def __init__(self):
        super().__init__()
        self.student = nn.SequentialCell(nn.Conv2d(3, 6, 3, 2, "same", group=3), nn.GroupNorm(2, 6), nn.HSwish())
        self.teacher, self.loss = conv(3, 6), nn.KLDivLoss("sum")

    def gram(self, x):
        x = x.reshape(x.shape[0], x.shape[1], -1)
        return ops.bmm(x, x.transpose(0, 2, 1)) / x.shape[2]

    def construct(self, image):
        mine, theirs = self.student(image), ops.stop_gradient(self.teacher(image))
        soft = self.loss(ops.log_softmax(mine.amax((2, 3))), ops.softmax(theirs.mean((2, 3))))
        return soft + ops.square(self.gram(mine) - self.gram(theirs)).sum()


class MaskedAutoencoder(nn.Cell):
    """Keeps a random quarter of the patches, behind a class token."""

    def __init__(self):
        super().__init__()
        self.embed, self.token = nn.Conv2d(3, 4, 4, 4, "valid"), weight("token", 1, 1, 4)
        self.norm, self.decode = nn.LayerNorm((4,)), nn.Dense(4, 4)

    def construct(self, image):
        x = self.embed(image).flatten(start_dim=2).transpose(0, 2, 1)
        order = ops.sort(ops.stop_gradient(x[:, :, 0]), 1)[1][:, : x.shape[1] // 4]
        kept = ops.gather_elements(x, 1, ops.tile(order.expand_dims(-1), (1, 1, 4)))
        y = ops.concat((ops.broadcast_to(self.token, (x.shape[0], 1, 4)), kept), 1)
        return ops.square(self.decode(ops.gelu(self.norm(y)))[:, 1:] - kept).mean()


class Molecule(nn.Cell):
    """Energies from pairwise distances, summed over each atom's neighbours."""

    def __init__(self):
        super().__init__()
        self.kinds, self.filter, self.centres = nn.Embedding(20, 4), nn.Dense(5, 4), weight("centres", 5)

    def construct(self, atoms, positions):
        offsets = positions[:, :, None] - positions[:, None]
        distance = ops.sqrt(ops.square(offsets).sum(-1, keepdims=True) + 1e-6)
        messages = self.filter(ops.exp(-((distance - self.centres) ** 2))) * self.kinds(atoms)[:, None]
        return ops.logsumexp(messages.sum(2).prod(-1), 1).mean()


class Triplet(nn.Cell):
    """Metric learning with the hardest pairs of a batch."""

    def __init__(self):
        super().__init__()
        self.embed, self.unit = nn.Dense(6, 4), ops.L2Normalize(1)

    def construct(self, features, labels):
        x = self.unit(self.embed(features))
        near = ops.matmul(x, x.T)
        alike = labels[:, None] == labels[None]
        hardest = ops.topk(near.masked_fill(alike, -1.0), 2)[0].mean(1)
        return ops.relu(hardest - ops.select(alike, near, ops.ones_like(near)).min(1) + 0.2).mean()


class Saliency(nn.Cell):
    """The gradient of a score with respect to the image, as an attribution map."""

    def __init__(self):
        super().__init__()
        self.body = nn.SequentialCell(conv(3, 4, stride=2), nn.MaxPool2d(2, 2), nn.Conv2dTranspose(4, 2, 3, 2))

    def score(self, image):
        return self.body(image).mean((2, 3)).max(1).sum()

    def construct(self, image):
        slope = ms.grad(self.score)(image)
        return (slope * image).abs().max(1), image + 0.1 * ops.sign(slope)


class BeamStep(nn.Cell):
    """One step of beam search, which reorders its cache."""

    def construct(self, logits, scores, cache):
        batch, beams, words = logits.shape
        best, places = ops.topk((ops.log_softmax(logits) + scores[..., None]).reshape(batch, -1), beams)
        rows = (places // words + ops.arange(batch)[:, None] * beams).reshape(-1)
        cache = ops.gather(cache, rows, 0)
        return best, ops.concat((cache, (places % words).reshape(-1, 1).astype(cache.dtype)), 1)[:, -6:]


class Anchors(nn.Cell):
    """Decodes boxes on a grid, and keeps the confident ones."""

    def __init__(self):
        super().__init__()
        self.head = nn.Conv2d(3, 5, 3, 4, "same")

    def construct(self, image):
        x = self.head(image)
        rows, columns = ops.meshgrid(ops.arange(x.shape[2]), ops.arange(x.shape[3]), indexing="ij")
        centres = ops.stack((columns, rows), -1).reshape(1, -1, 2).astype(ms.float32)
        x = x.transpose(0, 2, 3, 1).reshape(x.shape[0], -1, 5)
        boxes = ops.concat((centres - x[..., :2], centres + x[..., 2:4]), -1)
        return ops.gather_nd(boxes, ops.nonzero(x[..., 4] > 0)), ops.repeat_interleave(centres, 2, 1)
