"""Workloads of other shapes and families, which show whether the speed is general."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import torch
import torchvision
import transformers
from torch import Tensor, nn, randn
from torch.nn import functional

from workloads import Formula, Workload, encoder, export, vision


def gru_step(from_input: nn.Module, from_state: nn.Module, x: Tensor, h: Tensor) -> Tensor:
    input_reset, input_update, input_new = from_input(x).chunk(3, -1)
    state_reset, state_update, state_new = from_state(h).chunk(3, -1)
    update = (input_update + state_update).sigmoid()
    new = (input_new + (input_reset + state_reset).sigmoid() * state_new).tanh()
    return new + update * (h - new)


def ranker(table: nn.Module, head: nn.Module, ids: Tensor, features: Tensor) -> Tensor:
    return head(torch.cat([table(ids).flatten(1), features], 1)).sigmoid()


def gated_audio_cell(dilated: nn.Module, mix: nn.Module, x: Tensor) -> Tensor:
    signal, gate = dilated(x).chunk(2, 1)
    return mix(signal.tanh() * gate.sigmoid()) + x[:, :, 4:]


def pendulum(state: Tensor, torque: Tensor) -> Tensor:
    """Four midpoint steps of eight damped pendulums."""
    angle, speed = state[0], state[1]
    for _ in range(4):
        half_speed = speed + 0.005 * (torque - 9.81 * angle.sin() - 0.1 * speed)
        half_angle = angle + 0.005 * speed
        angle = angle + 0.01 * half_speed
        speed = speed + 0.01 * (torque - 9.81 * half_angle.sin() - 0.1 * half_speed)
    return torch.stack([angle, speed])


def kalman_predict(
    transition: Tensor, state: Tensor, covariance: Tensor, noise: Tensor
) -> tuple[Tensor, Tensor]:
    return transition @ state, transition @ covariance @ transition.T + noise


def tiny_attention(project: nn.Module, norm: nn.Module, x: Tensor) -> Tensor:
    q, k, v = project(x).chunk(3, -1)
    return norm(x + (q @ k.T * 0.25).softmax(-1) @ v).mean(0)


def small_workloads() -> Iterator[Workload]:
    cell = Formula(gru_step, nn.Linear(10, 72), nn.Linear(24, 72))
    yield Workload("gru_step", cell, (randn(1, 10), randn(1, 24)))
    layers = nn.Linear(17, 50), nn.Tanh(), nn.LayerNorm(50), nn.Linear(50, 50), nn.ELU()
    yield Workload("policy", nn.Sequential(*layers, nn.Linear(50, 6), nn.Tanh()), (randn(1, 17),))
    head = nn.Sequential(nn.Linear(37, 32), nn.ReLU(), nn.Linear(32, 1))
    ids = torch.ones(4, 3, dtype=torch.long)
    yield Workload("ranker", Formula(ranker, nn.Embedding(1000, 8), head), (ids, randn(4, 13)))
    audio = Formula(gated_audio_cell, nn.Conv1d(8, 16, 3, dilation=2), nn.Conv1d(8, 8, 1))
    yield Workload("audio_cell", audio, (randn(1, 8, 36),))
    yield Workload("pendulum", Formula(pendulum), (randn(2, 8), randn(8)))
    matrices = tuple(randn(6, columns).double() for columns in (6, 1, 6, 6))
    yield Workload("kalman_f64", Formula(kalman_predict), matrices)
    block = Formula(tiny_attention, nn.Linear(16, 48), nn.LayerNorm(16))
    yield Workload("tiny_attention", block, (randn(5, 16),))


def heat_step(field: Tensor) -> Tensor:
    edged = functional.pad(field, (1, 1, 1, 1))
    neighbours = edged[:-2, 1:-1] + edged[2:, 1:-1] + edged[1:-1, :-2] + edged[1:-1, 2:]
    return field + 0.1 * (neighbours - 4 * field)


def wave_3d(now: Tensor, before: Tensor) -> Tensor:
    inner = slice(1, -1)
    centre = now[inner, inner, inner]
    around = now[2:, inner, inner] + now[:-2, inner, inner] + now[inner, 2:, inner]
    around = around + now[inner, :-2, inner] + now[inner, inner, 2:] + now[inner, inner, :-2]
    return 2 * centre - before[inner, inner, inner] + 0.1 * (around - 6 * centre)


def nearest_centre(points: Tensor, centres: Tensor) -> tuple[Tensor, Tensor]:
    distances = (points[:, None] - centres[None]).square().sum(-1)
    return distances.amin(1).sqrt(), distances.argmin(1)


def manhattan(left: Tensor, right: Tensor) -> Tensor:
    return (left[:, None] - right[None]).abs().sum(-1)


def reflect(ray: Tensor, normal: Tensor) -> Tensor:
    unit = normal / normal.square().sum(-1, keepdim=True).sqrt()
    return ray - 2 * (ray * unit).sum(-1, keepdim=True) * unit


def standardise_columns(x: Tensor) -> Tensor:
    centred = x - x.mean(0)
    return centred / (centred.square().mean(0) + 1e-5).sqrt()


def moments(x: Tensor) -> tuple[Tensor, ...]:
    return x.mean(), x.square().mean(), x.amax((0, 1)), x.amin((0, 1))


def lennard_jones(position: Tensor) -> Tensor:
    squared = (position[:, None] - position[None]).square().sum(-1) + 0.5
    sixth = 1 / (squared * squared * squared)
    return (4 * (sixth * sixth - sixth)).sum(1)


def rotary(x: Tensor, angle: Tensor) -> Tensor:
    first, second = x.chunk(2, -1)
    return (x * angle.cos() + torch.cat([-second, first], -1) * angle.sin()).transpose(1, 2)


def cross_entropy(logits: Tensor, target: Tensor) -> Tensor:
    return -(logits.log_softmax(-1) * target).sum(-1)


def causal_attention(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    position = torch.arange(q.shape[-2])
    scores = (q / 6.0) @ k.transpose(-1, -2)
    return scores.masked_fill(position[None] > position[:, None], -torch.inf).softmax(-1) @ v


def embedding_bag(table: nn.Module, ids: Tensor, weights: Tensor) -> Tensor:
    return (table(ids) * weights[..., None]).sum(1)


def integer_mix(x: Tensor, y: Tensor) -> Tensor:
    return ((x * 40503 + y) * (x - 7)).clamp(-9000, 9000).abs() + torch.maximum(x, y)


def array_workloads() -> Iterator[Workload]:
    yield Workload("heat_step", Formula(heat_step), (randn(1000, 1000),))
    yield Workload("wave_3d", Formula(wave_3d), (randn(98, 98, 98), randn(98, 98, 98)))
    yield Workload("nearest_centre", Formula(nearest_centre), (randn(20000, 3), randn(50, 3)))
    yield Workload("manhattan", Formula(manhattan), (randn(300, 40), randn(500, 40)))
    yield Workload("reflect", Formula(reflect), (randn(300000, 3), randn(300000, 3)))
    yield Workload("softmax_12", nn.Softmax(-1), (randn(100000, 12),))
    yield Workload("softmax_channels", nn.Softmax(1), (randn(2, 21, 160, 160),))
    yield Workload("standardise_columns", Formula(standardise_columns), (randn(4000, 500),))
    norm = nn.Sequential(nn.GroupNorm(8, 64), nn.SiLU())
    yield Workload("group_norm_silu", norm, (randn(4, 64, 60, 60),))
    yield Workload("moments", Formula(moments), (randn(1500, 2000),))
    yield Workload("lennard_jones_f64", Formula(lennard_jones), (randn(700, 3).double(),))
    fir = nn.Sequential(nn.Conv1d(1, 1, 31, padding=15), nn.Tanh())
    yield Workload("fir_filter", fir, (randn(2, 1, 200000),))
    causal = nn.Sequential(nn.Conv1d(96, 96, 4, groups=96, padding=3), nn.SiLU())
    yield Workload("depthwise_1d", causal, (randn(2, 96, 3000),))
    yield Workload("rotary", Formula(rotary), (randn(2, 700, 12, 64), randn(700, 1, 64)))
    yield Workload("cross_entropy", Formula(cross_entropy), (randn(96, 10007), randn(96, 10007)))
    heads = tuple(randn(2, 6, 300, 40) for _ in range(3))
    yield Workload("causal_attention", Formula(causal_attention), heads)
    bag = Formula(embedding_bag, nn.Embedding(20000, 48))
    yield Workload("embedding_bag", bag, (torch.ones(1000, 30, dtype=torch.long), randn(1000, 30)))
    integers = tuple(torch.ones(1 << 20, dtype=torch.int32) for _ in range(2))
    yield Workload("integer_mix", Formula(integer_mix), integers)


def network_workloads() -> Iterator[Workload]:
    yield vision("densenet121", 160)
    yield vision("regnet_y_400mf", 192, batch=2)
    yield vision("resnext50_32x4d", 128)
    yield vision("convnext_tiny", 128)
    yield vision("mnasnet0_75", 160, batch=4)
    yield vision("alexnet")
    sizes = {"hidden_size": 256, "num_attention_heads": 4, "intermediate_size": 1024}
    yield encoder("bert_mini", 3, 50, num_hidden_layers=4, **sizes)


def double_convolution(inputs: int, outputs: int, dilation: int = 1) -> nn.Module:
    first = nn.Conv2d(inputs, outputs, 3, padding=dilation, dilation=dilation)
    second = nn.Conv2d(outputs, outputs, 3, padding=dilation, dilation=dilation)
    for layer in first, second:
        nn.init.kaiming_normal_(layer.weight)
    return nn.Sequential(first, nn.ReLU(), second, nn.ReLU())


def unet(down: nn.ModuleList, up: nn.ModuleList, head: nn.Module, x: Tensor) -> Tensor:
    skipped = []
    for block in down[:-1]:
        skipped.append(block(x))
        x = functional.max_pool2d(skipped[-1], 2)
    x = down[-1](x)
    for block in up:
        x = block(torch.cat([functional.interpolate(x, scale_factor=2), skipped.pop()], 1))
    return head(x).softmax(1)


def segmenter() -> Workload:
    """A U-Net of four levels, dilated at the lowest."""
    down = [double_convolution(*widths) for widths in ((3, 16), (16, 32), (32, 64), (64, 128, 2))]
    up = [double_convolution(3 * width, width) for width in (64, 32, 16)]
    model = Formula(unet, nn.ModuleList(down), nn.ModuleList(up), nn.Conv2d(16, 5, 1))
    return Workload("unet", model, (randn(1, 3, 144, 208),))


def quartznet(stem: nn.Module, blocks: nn.ModuleList, head: nn.Module, x: Tensor) -> Tensor:
    x = stem(x).relu()
    for block in blocks:
        x = (x + block(x)).relu()
    return head(x).log_softmax(1)


def speech_recogniser() -> Workload:
    """Residual blocks of long, separable 1-D convolutions over three seconds of spectrogram."""

    def separable(window: int) -> nn.Module:
        along_time = nn.Conv1d(256, 256, window, padding=window // 2, groups=256, bias=False)
        return nn.Sequential(along_time, nn.Conv1d(256, 256, 1), nn.BatchNorm1d(256))

    windows = 33, 39, 51, 63, 75
    blocks = [nn.Sequential(separable(size), nn.ReLU(), separable(size)) for size in windows]
    stem = nn.Conv1d(64, 256, 11, stride=2, padding=5)
    head = nn.Sequential(nn.Conv1d(256, 512, 3, dilation=2), nn.ReLU(), nn.Conv1d(512, 29, 1))
    model = Formula(quartznet, stem, nn.ModuleList(blocks), head)
    return Workload("quartznet", model, (randn(2, 64, 301),))


def next_token(net: nn.Module, ids: Tensor, mask: Tensor) -> Tensor:
    return net(input_ids=ids, attention_mask=mask, use_cache=False, logits_to_keep=1).logits


def decoder() -> Workload:
    """A GPT-2 that reads a prompt and scores the next token."""
    sizes = {"n_embd": 320, "n_head": 5, "n_layer": 6, "vocab_size": 8000}
    tokens = {"bos_token_id": 0, "eos_token_id": 0}
    settings = transformers.GPT2Config(attn_implementation="eager", **sizes, **tokens)
    model = Formula(next_token, transformers.GPT2LMHeadModel(settings))
    inputs = tuple(torch.ones(1, 77, dtype=torch.long) for _ in range(2))
    return Workload("gpt2_prefill", model, inputs)


def unseen_network_workloads() -> Iterator[Workload]:
    yield vision("googlenet", 192, aux_logits=False, init_weights=True)
    features = vision("vgg11_bn", 64, batch=3)
    yield features._replace(model=features.model.features)
    sizes = {"num_layers": 12, "num_heads": 3, "hidden_dim": 192, "mlp_dim": 768}
    vit = torchvision.models.VisionTransformer(image_size=160, patch_size=16, **sizes)
    yield Workload("vit_tiny", vit, (randn(2, 3, 160, 160),))
    yield segmenter()
    yield speech_recogniser()
    yield decoder()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the models")
    groups = {
        "further_small": small_workloads(),
        "further_arrays": array_workloads(),
        "further_networks": network_workloads(),
        "unseen_networks": unseen_network_workloads(),
    }
    export(groups, parser.parse_args().folder)


if __name__ == "__main__":
    main()
