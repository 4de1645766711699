"""More MindSpore networks: sequence models, and networks that compute their own loss."""

import mindspore as ms
from mindspore import nn, ops
from mindspore_cells import conv, weight


class Segmenter(nn.Cell):
    """A feature pyramid with Dice and focal losses."""

    def __init__(self):
        super().__init__()
        self.fine, self.coarse, self.head = (
            conv(3, 4),
            conv(4, 4, activation=nn.ReLU6),
            nn.Conv2d(8, 1, 1, has_bias=True),
        )
        self.pool, self.grow = nn.MaxPool2d(3, 2, "same"), ops.ResizeNearestNeighborV2()

    def construct(self, image, mask):
        fine = self.fine(image)
        coarse = self.grow(self.coarse(self.pool(fine)), fine.shape[2:])
        found = ops.sigmoid(self.head(ops.concat((fine, coarse), 1))).squeeze(1)
        dice = (found * mask).sum((1, 2)) / (found + mask).sum((1, 2))
        return (ops.pow(1 - found, 2) * ops.log(found + 1e-6)).mean() - dice.mean()


class LanguageModel(nn.Cell):
    """Next-token loss, with dropout and a tied head."""

    def __init__(self):
        super().__init__()
        self.table, self.places = weight("table", 20, 8), weight("places", 16, 8)
        self.qkv, self.drop = nn.Dense(8, 24), nn.Dropout(p=0.1)

    def construct(self, ids):
        x = self.table[ids[:, :-1]]
        x = self.drop(x + self.places[: x.shape[1]])
        query, key, value = ops.chunk(self.qkv(x), 3, -1)
        x = x + ops.matmul(ops.softmax(ops.tril(ops.matmul(query, key.swapaxes(1, 2)))), value)
        scores = ops.log_softmax(ops.matmul(x, self.table.T))
        return -ops.gather_elements(scores, 2, ids[:, 1:, None]).mean()


class Ranker(nn.Cell):
    """Attention over a user's history, with a pairwise loss."""

    def __init__(self):
        super().__init__()
        self.items, self.score, self.norm = nn.Embedding(20, 4), nn.Dense(12, 1), nn.BatchNorm1d(4)

    def construct(self, history, item):
        past = self.items(history)
        wanted = ops.tile(self.items(item).expand_dims(1), (1, history.shape[1], 1))
        scores = self.score(ops.concat((past, wanted, past - wanted), -1)).squeeze(-1)
        scores = ops.where(history > 0, scores, ops.zeros_like(scores))
        user = self.norm((ops.softmax(scores).expand_dims(-1) * past).sum(1))
        return ops.softplus(-(user * wanted[:, 0]).sum(-1)).mean()


class Speech(nn.Cell):
    def __init__(self):
        super().__init__()
        self.front = nn.SequentialCell(nn.Conv1d(5, 6, 3, 2, "valid"), nn.ELU(), nn.MaxPool1d(2, 2))
        self.head = nn.Dense(6, 4)

    def construct(self, features):
        x = self.head(self.front(features).transpose(0, 2, 1))
        return ops.smooth_l1_loss(x[:, 1:], ops.stop_gradient(ops.flip(x, (1,)))[:, :-1], reduction="mean")


class Critic(nn.Cell):
    """A Wasserstein critic with its gradient penalty."""

    def __init__(self):
        super().__init__()
        self.net = nn.SequentialCell(nn.Dense(4, 6), nn.Sigmoid(), nn.Dense(6, 1))

    def construct(self, real, fake):
        slope = ms.grad(self.net)((real + fake) / 2)
        return self.net(fake).mean() - self.net(real).mean() + ops.square(ops.sqrt((slope**2).sum(1)) - 1).mean()


class Policy(nn.Cell):
    """The clipped loss of proximal policy optimisation."""

    def __init__(self):
        super().__init__()
        self.actor, self.critic = nn.Dense(4, 3), nn.Dense(4, 1)

    def construct(self, states, actions, rewards):
        chance = (ops.softmax(self.actor(states)) * ops.one_hot(actions, 3)).sum(-1)
        gain = ops.cumsum(rewards, 0) - self.critic(states)[:, 0]
        gain = (gain - gain.mean()) / (ops.abs(gain).max() + 1)
        return -ops.minimum(chance * gain, ops.clip_by_value(chance, 0.2, 0.8) * gain).mean()


class Volumetric(nn.Cell):
    def __init__(self):
        super().__init__()
        self.body = nn.SequentialCell(nn.Conv3d(1, 2, 3, 1, "valid"), nn.BatchNorm3d(2), nn.ReLU(), nn.AvgPool3d(2, 2))

    def construct(self, scan):
        return ops.square(self.body(scan)).mean()


class Radiance(nn.Cell):
    def __init__(self):
        super().__init__()
        self.field = nn.SequentialCell(nn.Dense(9, 8), nn.ReLU(), nn.Dense(8, 4))

    def construct(self, rays, depths):
        points = rays[:, None, :3] + rays[:, None, 3:] * depths[..., None]
        x = self.field(ops.concat((points, ops.sin(points), ops.cos(points)), -1))
        clear = ops.exp(-ops.relu(x[:, 1:, 3]) * (depths[:, 1:] - depths[:, :-1]))
        return ((ops.cumprod(clear, 1) * (1 - clear))[..., None] * ops.sigmoid(x[:, 1:, :3])).sum(1)


class CenterNet(nn.Cell):
    def __init__(self):
        super().__init__()
        self.body, self.pool = conv(3, 4, stride=2), nn.MaxPool2d(3, 1, "same")

    def construct(self, image):
        x = self.body(image)
        heat, batch = ops.sigmoid(x[:, :2]), x.shape[0]
        scores, places = ops.topk((heat * (self.pool(heat) == heat)).reshape(batch, -1), 20)
        places = places % (x.shape[2] * x.shape[3])
        extents = ops.gather_elements(x[:, 2:].reshape(batch, 2, -1), 2, ops.stack((places, places), 1))
        return scores, places // x.shape[3], extents


class WindowAttention(nn.Cell):
    def __init__(self):
        super().__init__()
        self.project = nn.Dense(3, 3)

    def construct(self, image):
        batch, _, h, w = image.shape
        x = ops.concat((image, image[:, :, : (4 - h % 4) % 4]), 2)
        x = ops.concat((x, x[:, :, :, : (4 - w % 4) % 4]), 3)
        rows, columns = x.shape[2] // 4, x.shape[3] // 4
        x = x.reshape(batch, 3, rows, 4, columns, 4).transpose(0, 2, 4, 3, 5, 1).reshape(-1, 16, 3)
        x = ops.bmm(ops.softmax(ops.bmm(self.project(x), x.swapaxes(1, 2))), x)
        x = x.reshape(batch, rows, columns, 4, 4, 3).transpose(0, 5, 1, 3, 2, 4).reshape(batch, 3, rows * 4, -1)
        return image + x[:, :, :h, :w]


class Quantiser(nn.Cell):
    """A vector-quantised autoencoder's bottleneck and loss."""

    def __init__(self):
        super().__init__()
        self.encode, self.codes = nn.Conv2d(3, 4, 4, 2, "pad", 1), weight("codes", 10, 4)

    def construct(self, image):
        x = self.encode(image).transpose(0, 2, 3, 1)
        distance = ops.square(x.reshape(-1, 1, 4) - self.codes).sum(-1)
        return ops.l1_loss(ops.gather(self.codes, distance.argmin(1), 0).reshape(x.shape), x)


class Capsules(nn.Cell):
    def __init__(self):
        super().__init__()
        self.primary, self.votes = nn.Conv2d(3, 8, 3, 2, "valid"), weight("votes", 12, 3, 4, 4)

    def construct(self, image):
        x = self.primary(image).reshape(image.shape[0], -1, 1, 4, 1)
        votes = ops.matmul(self.votes, x).squeeze(-1)
        agreement = ops.zeros_like(votes[..., :1])
        for _ in range(2):
            total = (ops.softmax(agreement, 2) * votes).sum(1, keepdims=True)
            agreement = agreement + (votes * total).sum(-1, keepdims=True)
        return agreement


class FourierOperator(nn.Cell):
    def __init__(self):
        super().__init__()
        self.lift = nn.Dense(1, 4)

    def construct(self, signal):
        x = self.lift(signal.expand_dims(-1)).swapaxes(1, 2)
        return ops.gelu(x + ops.irfft(ops.rfft(x))).mean(1)


class Viterbi(nn.Cell):
    def __init__(self):
        super().__init__()
        self.moves = weight("moves", 5, 5)

    def construct(self, emissions):
        score, trail = emissions[0], ops.zeros_like(emissions[:1]).astype(ms.int64)
        for step in range(1, emissions.shape[0]):
            score, best = ops.max(score.expand_dims(2) + self.moves + emissions[step].expand_dims(1), 1)
            trail = ops.concat((trail, best.expand_dims(0)))
        return score.argmax(1), trail.swapaxes(0, 1)


class Sampler(nn.Cell):
    """Nucleus sampling with a repetition penalty."""

    def construct(self, logits, ids):
        last = logits[:, -1]
        last = ops.tensor_scatter_elements(last, ids, ops.gather_elements(last, 1, ids) / 1.2, 1)
        ranked, order = ops.sort(last, descending=True)
        kept = ops.masked_fill(ops.softmax(ranked), ops.cumsum(ops.softmax(ranked), 1) > 2, 0.0)
        return ops.concat((ids, ops.gather_elements(order, 1, kept.argmax(1).expand_dims(1))), 1)


class Kalman(nn.Cell):
    def construct(self, covariance, observer, residual):
        across = ops.matmul(covariance, observer.T)
        noise = ops.eye(observer.shape[0], observer.shape[0], ms.float32)
        gain = ops.matmul(across, ops.inverse(ops.matmul(observer, across) + noise))
        return ops.matmul(gain, residual), covariance - ops.matmul(gain, across.T)
