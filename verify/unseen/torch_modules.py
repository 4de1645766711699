"""Small PyTorch networks, for the kinds that transformers does not have."""

import torch
from torch import nn
from torch.nn import functional as f


def conv(inner, outer, kernel=3, stride=1, groups=1, dilation=1, activation=nn.ReLU):
    layer = nn.Conv2d(inner, outer, kernel, stride, kernel // 2 * dilation, dilation, groups)
    return nn.Sequential(layer, nn.BatchNorm2d(outer), activation())


class GraphAttention(nn.Module):
    def __init__(self):
        super().__init__()
        self.project, self.score, self.head = nn.Linear(5, 8), nn.Linear(16, 1), nn.Linear(16, 3)

    def forward(self, features, edges):
        x, (source, target) = self.project(features), edges
        weight = f.leaky_relu(self.score(torch.cat([x[source], x[target]], -1))).exp()
        total = x.new_zeros(x.shape[0], 1).scatter_add(0, target[:, None], weight)
        message = x[source] * weight / total[target]
        x = f.elu(torch.zeros_like(x).scatter_add(0, target[:, None].expand_as(message), message))
        best = x[x.sum(1).topk(3).indices]
        return [self.head(torch.cat([best.mean(0), best.amax(0)]))]


class Dlrm(nn.Module):
    def __init__(self):
        super().__init__()
        self.bags = nn.ModuleList(nn.EmbeddingBag(20, 4, mode=mode) for mode in ("sum", "mean"))
        self.bottom, self.top = nn.Linear(6, 4), nn.Linear(7, 1)

    def forward(self, dense, first, second):
        x = self.bottom(dense).relu()
        fields = torch.stack([x, self.bags[0](first), self.bags[1](second)], 1)
        pairs = torch.bmm(fields, fields.transpose(1, 2))[:, [1, 2, 2], [0, 0, 1]]
        return [self.top(torch.cat([x, pairs], 1)).sigmoid()]


class GreedyDecoder(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.encoder = nn.Embedding(12, 6), nn.GRU(6, 6, batch_first=True)
        self.step, self.head = nn.Linear(18, 6), nn.Linear(6, 12)

    def forward(self, ids):
        memory, last = self.encoder(self.words(ids))
        state, written = last[0], ids[:, :1]
        for _ in range(ids.size(1) + 2):
            weights = torch.bmm(memory, state.unsqueeze(2)).softmax(1)
            state = self.step(torch.cat([self.words(written[:, -1]), (memory * weights).sum(1), state], 1)).tanh()
            written = torch.cat([written, self.head(state).argmax(1, keepdim=True)], 1)
        return self.words(written)


class OpticalFlow(nn.Module):
    def __init__(self):
        super().__init__()
        self.features, self.update = conv(3, 4, stride=2), nn.Conv2d(8, 2, 3, padding=1)
        self.mask = nn.Conv2d(4, 36, 1)

    def forward(self, first, second):
        a, b = self.features(first), self.features(second)
        n, _, h, w = a.shape
        volume = torch.einsum("nchw,ncij->nhwij", a, b).reshape(n * h * w, 1, h, w)
        grid = torch.stack(torch.meshgrid(torch.arange(h), torch.arange(w), indexing="ij"), -1).float()
        probes = grid.repeat(n, 1, 1, 1).reshape(-1, 1, 1, 2).expand(-1, 2, 2, -1)
        found = f.grid_sample(f.avg_pool2d(volume, 2), probes, align_corners=True)
        flow = self.update(torch.cat([found.view(n, h, w, 4).permute(0, 3, 1, 2), a], 1))
        patches = f.unfold(flow, 3, padding=1).view(n, 2, 9, 1, 1, h, w)
        fine = (self.mask(a).view(n, 1, 9, 2, 2, h, w).softmax(2) * patches).sum(2)
        return [fine.permute(0, 1, 4, 2, 5, 3).reshape(n, 2, 2 * h, 2 * w)]


class Spectrogram(nn.Module):
    def __init__(self):
        super().__init__()
        self.mel, self.lstm = nn.Linear(17, 8), nn.LSTM(8, 4, bidirectional=True, batch_first=True)
        self.register_buffer("window", torch.hann_window(32))

    def forward(self, wave):
        spectrum = torch.stft(wave, 32, 8, window=self.window, return_complex=False)
        x, _ = self.lstm(self.mel(spectrum.pow(2).sum(-1).transpose(1, 2)))
        return [torch.cat([x.mean(1), x.std(1)], 1), x[:, 1:] - x[:, :-1]]


class Yolo(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.down = conv(12, 8, activation=nn.SiLU), conv(8, 8, stride=2, activation=nn.SiLU)
        self.pool, self.mix = nn.MaxPool2d(5, 1, 2), conv(12, 8, 1)
        self.heads = nn.ModuleList([nn.Conv2d(16, 7, 1), nn.Conv2d(8, 7, 1)])

    def forward(self, x):
        fine = self.stem(torch.cat([x[..., ::2, ::2], x[..., 1::2, ::2], x[..., ::2, 1::2], x[..., 1::2, 1::2]], 1))
        a, b = self.down(fine).split(4, 1)
        coarse = self.mix(torch.cat([a, b, self.pool(b)], 1))
        fine = torch.cat([fine, f.interpolate(coarse, scale_factor=2.0)], 1)
        found = torch.cat([self.heads[0](fine).flatten(2), self.heads[1](coarse).flatten(2)], 2)
        return [found[:, :4].exp(), found[:, 4:].sigmoid()]


class DeepLab(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.down = conv(3, 8, stride=2, activation=nn.Hardswish), conv(8, 8, 3, 2, 8, activation=nn.ReLU6)
        self.branches = nn.ModuleList(conv(8, 4, dilation=rate) for rate in (1, 2, 3))
        self.whole, self.head = conv(8, 4, 1), nn.Conv2d(16, 5, 1)

    def forward(self, image):
        x = self.down(self.stem(image))
        whole = f.interpolate(self.whole(f.adaptive_avg_pool2d(x, 1)), x.shape[2:], mode="bilinear")
        x = self.head(torch.cat([whole, *(branch(x) for branch in self.branches)], 1))
        return [f.interpolate(x, image.shape[2:], mode="bilinear").argmax(1)]


class StyleTransfer(nn.Sequential):
    def __init__(self):
        down = nn.ReflectionPad2d(2), nn.Conv2d(3, 4, 5, 2), nn.InstanceNorm2d(4, affine=True), nn.ELU()
        up = nn.ConvTranspose2d(4, 4, 3, 2, 1, 1), nn.ReflectionPad2d(1), nn.Conv2d(4, 3, 3), nn.Tanh()
        super().__init__(*down, *up)


class Crnn(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(conv(3, 4), nn.MaxPool2d(2), conv(4, 4), nn.MaxPool2d((2, 1)))
        self.lstm, self.head = nn.LSTM(8, 6, bidirectional=True), nn.Linear(12, 11)

    def forward(self, image):
        x, _ = self.lstm(self.body(image).flatten(1, 2).permute(2, 0, 1))
        return [self.head(x).log_softmax(2)]


class WaveNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.encode, self.decode = nn.Conv1d(1, 4, 8, 4), nn.ConvTranspose1d(4, 1, 8, 4)
        self.layers = nn.ModuleList(nn.Conv1d(4, 8, 2, dilation=rate) for rate in (1, 2, 4))

    def forward(self, wave):
        x = self.encode(wave.unsqueeze(1))
        for layer in self.layers:
            signal, gate = layer(f.pad(x, (layer.dilation[0], 0))).split(4, 1)
            x = x + signal.tanh() * gate.sigmoid()
        return [wave - self.decode(x)[:, 0]]


class DeepFm(nn.Module):
    def __init__(self):
        super().__init__()
        self.fields, self.deep = nn.Embedding(20, 4), nn.Sequential(nn.Linear(26, 8), nn.ReLU(), nn.Linear(8, 1))

    def forward(self, ids, dense):
        x = self.fields(ids)
        pairs = (x.sum(1).pow(2) - x.pow(2).sum(1)).sum(1, keepdim=True)
        return [(pairs / 2 + self.deep(torch.cat([x.flatten(1), dense], 1))).sigmoid()]


class PointNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.align, self.local, self.head = nn.Linear(3, 9), nn.Linear(3, 8), nn.Linear(16, 5)

    def forward(self, points):
        points = points @ self.align(points).amax(1).view(-1, 3, 3)
        distance = (points.unsqueeze(1) - points.unsqueeze(2)).pow(2).sum(-1)
        x = self.local(points).relu() * distance.topk(4).values.mean(-1, keepdim=True)
        return [self.head(torch.cat([x, x.amax(1, keepdim=True).repeat(1, x.shape[1], 1)], 2))]


class Denoiser(nn.Module):
    def __init__(self):
        super().__init__()
        self.time, self.stem, self.norm = nn.Linear(8, 8), conv(3, 8), nn.GroupNorm(2, 8)
        self.down, self.qkv, self.out = nn.Conv2d(8, 8, 3, 2), nn.Conv2d(8, 24, 1), conv(16, 3)

    def forward(self, image, step):
        angles = step[:, None] * torch.tensor([1, 0.1, 0.01, 0.001])
        skip = self.stem(image) + self.time(torch.cat([angles.sin(), angles.cos()], 1))[:, :, None, None]
        x = self.down(f.pad(f.silu(self.norm(skip)), (0, 1, 0, 1)))
        query, key, value = self.qkv(x).flatten(2).split(8, 1)
        x = x + (value @ (key.transpose(1, 2) @ query).softmax(1)).view_as(x)
        return [self.out(torch.cat([f.interpolate(x, scale_factor=2.0), skip], 1))]


class Inception(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 8, 3, 2), nn.ReLU(), nn.MaxPool2d(3, 2, ceil_mode=True))
        self.wide = nn.Sequential(nn.Conv2d(8, 4, (1, 5), padding=(0, 2)), nn.Conv2d(4, 4, (5, 1), padding=(2, 0)))
        self.smooth, self.reduce, self.head = nn.AvgPool2d(3, 1, 1), nn.Conv2d(12, 4, 3, 2, groups=2), nn.Linear(16, 5)

    def forward(self, image):
        x = self.stem(image)
        x = torch.cat([self.wide(x), self.smooth(x)], 1)
        n, _, h, w = x.shape
        x = x.view(n, 2, 6, h, w).transpose(1, 2).reshape(n, 12, h, w)
        return [self.head(torch.cat([self.reduce(x), f.max_pool2d(x, 3, 2)], 1).mean((2, 3)))]


class Mixer(nn.Module):
    def __init__(self):
        super().__init__()
        self.patches, self.norm = nn.Conv2d(3, 8, 4, 4), nn.LayerNorm(8)
        self.across, self.within = nn.Linear(12, 12), nn.Linear(8, 8)

    def forward(self, image):
        x = self.patches(image).flatten(2).transpose(1, 2)
        x = x + f.gelu(self.across(self.norm(x).transpose(1, 2))).transpose(1, 2)
        return [(x + f.softplus(self.within(x))).mean(1)]


class ShiftedVideo(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.mix, self.head = conv(3, 8, stride=2), conv(8, 8), nn.Linear(8, 5)

    def forward(self, frames):
        x = self.stem(frames)
        clips = x.reshape(-1, 4, 8, x.shape[2], x.shape[3])
        clips = torch.cat([clips[:, :, :2].roll(1, 1), clips[:, :, 2:]], 2)
        return [self.head(self.mix(clips.reshape(x.shape)).mean((2, 3))).view(-1, 4, 5).mean(1)]
