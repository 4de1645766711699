"""Small PyTorch networks of the kinds that run on phones."""

import torch
from torch import nn
from torch.nn import functional as f
from torch_modules import conv


class Pose(nn.Module):
    def __init__(self):
        super().__init__()
        self.down, self.up = conv(3, 8, 5, 4), nn.ConvTranspose2d(8, 5, 4, 2, 1)

    def forward(self, image):
        heat = self.up(self.down(image))
        across = heat.sum(2).softmax(-1)
        return [heat.flatten(2).argmax(2), across.cumsum(2).mean(2)]


class Ssd(nn.Module):
    def __init__(self):
        super().__init__()
        self.stages = nn.ModuleList([conv(3, 8, stride=2), conv(8, 8, stride=2, groups=8), nn.Conv2d(8, 8, 3)])

    def forward(self, x):
        found = []
        for stage in self.stages:
            x = stage(x)
            found.append(x.permute(0, 2, 3, 1).reshape(x.shape[0], -1, 4))
        boxes = torch.cat(found, 1)
        return [boxes, boxes.softmax(2)[:, :, 0].topk(30).indices]


class Matting(nn.Module):
    """A fast guided filter, which brings a coarse matte to the image's size."""

    def __init__(self):
        super().__init__()
        self.matte = conv(3, 1, activation=nn.Sigmoid)

    def forward(self, image):
        small = f.interpolate(image, scale_factor=0.25, mode="bilinear")
        gain = f.avg_pool2d(small * self.matte(small), 3, 1, 1) / (f.avg_pool2d(small * small, 3, 1, 1) + 1)
        return [f.interpolate(gain, scale_factor=4.0, mode="bilinear") * image]


class CoordinateAttention(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem, self.mix, self.where = conv(3, 8, stride=2), conv(8, 8, 1), nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, image):
        x = self.stem(image)
        both = self.mix(torch.cat([x.mean(3, keepdim=True), x.mean(2, keepdim=True).transpose(2, 3)], 2)).sigmoid()
        x = x * both[:, :, : x.shape[2]] * both[:, :, x.shape[2] :].transpose(2, 3)
        return [x * self.where(torch.cat([x.mean(1, keepdim=True), x.amax(1, keepdim=True)], 1))]


class TextCnn(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.head = nn.Embedding(20, 6), nn.Linear(12, 2)
        self.filters = nn.ModuleList(nn.Conv2d(1, 4, (width, 6)) for width in (3, 4, 5))

    def forward(self, ids):
        x = self.words(ids).unsqueeze(1)
        return [self.head(torch.cat([each(x).relu().amax((2, 3)) for each in self.filters], 1))]


class Stereo(nn.Module):
    def __init__(self):
        super().__init__()
        self.features, self.refine = conv(3, 4, stride=2), conv(3, 3)

    def forward(self, left, right):
        a, b = self.features(left), self.features(right)
        costs = [f.pad((a[..., shift:] - b[..., :-shift]).abs().sum(1, True), (shift, 0)) for shift in (1, 2, 3)]
        return [(self.refine(torch.cat(costs, 1)).softmax(1) * torch.arange(3.0).view(1, 3, 1, 1)).sum(1)]


class FaceEmbedding(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(conv(3, 8, stride=2), nn.MaxPool2d(3, 2), nn.Conv2d(8, 8, 3, groups=8))
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(16, 6), nn.BatchNorm1d(6))

    def forward(self, image):
        x = self.head(self.body(image))
        return [x / x.pow(2).sum(1, keepdim=True).sqrt()]


class GraphConvolution(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(5, 8), nn.Linear(8, 3)

    def forward(self, features, links):
        links = links / (links.abs().sum(1, keepdim=True) + 1)
        x = links @ self.first(features)
        return [torch.where(x > 0, x, x * 0.1).mean(0), links.t() @ self.second(x)]


class SiameseTracker(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Conv2d(3, 4, 5, 2)

    def forward(self, template, scene):
        a, b = self.features(template).flatten(2), self.features(scene)
        match = (a.transpose(1, 2) @ b.flatten(2)).amax(1)
        return [b * match.view(b.shape[0], 1, b.shape[2], b.shape[3])]


class Denoising(nn.Module):
    """Spectral masking with a recurrent layer between strided convolutions."""

    def __init__(self):
        super().__init__()
        self.down, self.up = nn.Conv2d(1, 4, (3, 2), (2, 1), (1, 0)), nn.ConvTranspose2d(4, 1, (4, 2), (2, 1), (1, 0))
        self.memory = nn.LSTM(16, 16, batch_first=True)

    def forward(self, spectrum):
        x = f.elu(self.down(spectrum.unsqueeze(1)))
        y = self.memory(x.flatten(1, 2).transpose(1, 2))[0].transpose(1, 2).reshape(x.shape)
        return spectrum * self.up(x + y).sigmoid().squeeze(1)


class LowLight(nn.Module):
    """Curves estimated on a folded image, applied at full size."""

    def __init__(self):
        super().__init__()
        self.body, self.pool = conv(12, 24, dilation=2), nn.AvgPool2d(3, 2, ceil_mode=True)

    def forward(self, image):
        x = torch.cat([image[:, :, i::2, j::2] for i in (0, 1) for j in (0, 1)], 1)
        for curve in f.pixel_shuffle(self.body(x), 2).tanh().chunk(2, 1):
            image = image + curve * (image * image - image)
        return self.pool(f.pad(image, (1, 0, 2, 1), "reflect")).clamp(0, 1)
