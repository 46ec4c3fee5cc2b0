"""Write the benchmark workloads as ONNX files. Weights are random and seeded."""

import argparse
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

import torch
import torchvision
import transformers
from torch import Tensor, nn, randn

Results: TypeAlias = Tensor | tuple[Tensor, ...]

VISION_NETWORKS = (
    "squeezenet1_1",
    "shufflenet_v2_x1_0",
    "mobilenet_v3_small",
    "mobilenet_v2",
    "efficientnet_b0",
    "resnet18",
    "resnet50",
)


class Workload(NamedTuple):
    name: str
    model: nn.Module
    inputs: tuple[Tensor, ...]


class Formula(nn.Module):
    """A module made of a function and the layers that it receives first."""

    def __init__(self, function: Callable[..., Results], *layers: nn.Module) -> None:
        super().__init__()
        self.function = function
        self.layers = nn.ModuleList(layers)

    def forward(self, *inputs: Tensor) -> Results:
        return self.function(*self.layers, *inputs)


def lstm_step(
    from_input: nn.Module, from_state: nn.Module, head: nn.Module, x: Tensor, h: Tensor, c: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    i, f, g, o = (from_input(x) + from_state(h)).chunk(4, -1)
    c = f.sigmoid() * c + i.sigmoid() * g.tanh()
    h = o.sigmoid() * c.tanh()
    return head(h), h, c


def black_scholes(spot: Tensor, strike: Tensor, years: Tensor) -> Tensor:
    def cdf(x: Tensor) -> Tensor:
        return 0.5 * (1 + torch.erf(x * 0.70710678))

    spot, strike, years = spot.abs() + 1, strike.abs() + 1, years.abs() + 0.1
    spread = 0.3 * years.sqrt()
    d1 = ((spot / strike).log() + 0.065 * years) / spread
    return spot * cdf(d1) - strike * (-0.02 * years).exp() * cdf(d1 - spread)


def nbody(position: Tensor, mass: Tensor) -> Tensor:
    offset = position[:, None, :] - position[:, :, None]
    squared = (offset * offset).sum(0) + 0.01
    return (offset * (mass / (squared * squared.sqrt()))).sum(2)


def attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return (q @ k.transpose(-1, -2) * 0.125).softmax(-1) @ v


def vary(model: nn.Module) -> nn.Module:
    """Give gains and biases that start as all ones or zeros real values, as training would."""
    for parameter in model.parameters():
        if parameter.min() == parameter.max():
            parameter.data += 0.2 * randn(parameter.shape)
    return model


def vision(name: str, size: int = 224, batch: int = 1, **config: bool) -> Workload:
    """A torchvision network whose batch-norm statistics keep activations near 1."""
    model = vary(torchvision.models.get_model(name, **config)).train()
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        model(randn(4, 3, size, size))
    return Workload(name, model, (randn(batch, 3, size, size),))


def encoder(name: str, batch: int, length: int, **config: int) -> Workload:
    """A BERT encoder that takes token ids and an attention mask."""
    settings = transformers.BertConfig(attn_implementation="eager", **config)
    bert = transformers.BertModel(settings, add_pooling_layer=False)
    model = Formula(lambda net, ids, mask: net(input_ids=ids, attention_mask=mask)[0], bert)
    inputs = tuple(torch.ones(batch, length, dtype=torch.long) for _ in range(2))
    return Workload(name, model, inputs)


def small_workloads() -> Iterator[Workload]:
    layers = nn.Linear(32, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 8)
    yield Workload("mlp_tiny", nn.Sequential(*layers, nn.Softmax(-1)), (randn(1, 32),))
    cell = Formula(lstm_step, nn.Linear(8, 128), nn.Linear(32, 128), nn.Linear(32, 1))
    yield Workload("lstm_step", cell, (randn(1, 8), randn(1, 32), randn(1, 32)))


def array_workloads() -> Iterator[Workload]:
    yield Workload("black_scholes", Formula(black_scholes), tuple(randn(1 << 20) for _ in range(3)))
    yield Workload("nbody", Formula(nbody), (randn(3, 1024), randn(1024)))
    residual = Formula(lambda norm, x, y: norm(x + y), nn.LayerNorm(768))
    yield Workload("add_layernorm", residual, (randn(2048, 768), randn(2048, 768)))
    yield Workload("attention", Formula(attention), tuple(randn(1, 12, 512, 64) for _ in range(3)))


def network_workloads() -> Iterator[Workload]:
    minilm = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
    for length in (16, 128):
        yield encoder(f"minilm_{length}", 1, length, **minilm)
    for name in VISION_NETWORKS:
        yield vision(name)


def export(groups: Mapping[str, Iterator[Workload]], folder: Path) -> None:
    """Write FOLDER/GROUP/NAME.onnx. The groups are lazy, so that the seed covers their weights."""
    torch.manual_seed(0)
    for group, workloads in groups.items():
        (folder / group).mkdir(parents=True, exist_ok=True)
        for name, model, inputs in workloads:
            path = folder / group / f"{name}.onnx"
            torch.onnx.export(vary(model).eval(), inputs, path, opset_version=18, dynamo=False)
            print(path, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the models")
    groups = {
        "small": small_workloads(),
        "arrays": array_workloads(),
        "networks": network_workloads(),
    }
    export(groups, parser.parse_args().folder)


if __name__ == "__main__":
    main()
