"""ResNet-50 and BERT-base in torch.nn alone, for a machine without torchvision or transformers."""

from importlib import import_module
from typing import Any

torch: Any = import_module("torch")
nn = torch.nn
VOCABULARY = 30522


def normed(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> list[Any]:
    return [nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs)]


class Bottleneck(nn.Module):  # type: ignore[misc,name-defined]
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        relu = nn.ReLU(inplace=True)
        self.body = nn.Sequential(
            *normed(inputs, width), relu, *normed(width, width, 3, stride), relu, *normed(width, 4 * width)
        )
        self.shortcut = nn.Sequential(*normed(inputs, 4 * width, 1, stride) if inputs != 4 * width else ())

    def forward(self, x: Any) -> Any:
        return self.body(x).add_(self.shortcut(x)).relu_()


def resnet50() -> Any:
    layers, inputs = [*normed(3, 64, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)], 64
    for width, blocks in [(64, 3), (128, 4), (256, 6), (512, 3)]:
        for i in range(blocks):
            layers.append(Bottleneck(inputs, width, stride=2 if i == 0 and width > 64 else 1))
            inputs = 4 * width
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(inputs, 1000))


class BertLayer(nn.Module):  # type: ignore[misc,name-defined]
    def __init__(self) -> None:
        super().__init__()
        self.projections = nn.ModuleList(nn.Linear(768, 768) for _ in range(3))
        self.output = nn.Sequential(nn.Linear(768, 768), nn.Dropout(0.1))
        self.feed = nn.Sequential(nn.Linear(768, 3072), nn.GELU(), nn.Linear(3072, 768), nn.Dropout(0.1))
        self.attention_norm, self.norm = nn.LayerNorm(768), nn.LayerNorm(768)

    def forward(self, x: Any) -> Any:
        heads = [each(x).unflatten(2, (12, 64)).transpose(1, 2) for each in self.projections]
        attended = nn.functional.scaled_dot_product_attention(*heads, dropout_p=0.1 if self.training else 0)
        x = self.attention_norm(x + self.output(attended.transpose(1, 2).flatten(2)))
        return self.norm(x + self.feed(x))


class Bert(nn.Module):  # type: ignore[misc,name-defined]
    def __init__(self, classifies: bool) -> None:
        super().__init__()
        self.words, self.positions = nn.Embedding(VOCABULARY, 768), nn.Embedding(512, 768)
        self.body = nn.Sequential(nn.LayerNorm(768), nn.Dropout(0.1), *(BertLayer() for _ in range(12)))
        self.head = None
        if classifies:
            self.head = nn.Sequential(nn.Linear(768, 768), nn.Tanh(), nn.Dropout(0.1), nn.Linear(768, 2))

    def forward(self, ids: Any) -> Any:
        hidden = self.body(self.words(ids) + self.positions.weight[: ids.size(1)])
        return hidden if self.head is None else self.head(hidden[:, 0])
