"""Fetch trained models from their publishers, and write them as ONNX files.

A published ONNX file is copied unmodified. The others come from PyTorch's exporters: the name of a
file ends in `_script` for the TorchScript one, and in `_dynamo` for the one over torch.export.
"""

import argparse
import importlib.metadata
import shutil
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub
import numpy as np
import timm
import torch
import transformers
from onnxruntime import quantization

Writer = Callable[[Path], None]


class Input(NamedTuple):
    example: torch.Tensor
    symbols: Mapping[int, str]


class Function(torch.nn.Module):
    """Lets an exporter see a function of `model` that takes and gives plain tensors."""

    def __init__(self, model: torch.nn.Module, function: Callable[..., Any]) -> None:
        super().__init__()
        self.model = model
        self.function = function

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.function(*inputs)


def export(
    module: torch.nn.Module, inputs: Mapping[str, Input], outputs: Sequence[str], path: Path
) -> None:
    dynamo = path.stem.endswith("_dynamo")
    symbols = {name: dict(given.symbols) for name, given in inputs.items()}
    torch.onnx.export(
        module.eval(),
        tuple(given.example for given in inputs.values()),
        path,
        input_names=list(inputs),
        output_names=list(outputs),
        opset_version=18,
        dynamo=dynamo,
        dynamic_shapes=(tuple(symbols.values()),) if dynamo else None,
        dynamic_axes=None if dynamo else symbols,
        verbose=False,
    )


def tokens(length: int, symbol: str) -> Input:
    return Input(torch.ones(2, length, dtype=torch.int64), {0: "batch", 1: symbol})


def write_published(repository: str, file: str, path: Path) -> None:
    shutil.copyfile(huggingface_hub.hf_hub_download(repository, file), path)


def write_silero(file: str, path: Path) -> None:
    package = importlib.metadata.distribution("silero-vad")
    shutil.copyfile(str(package.locate_file(f"silero_vad/data/{file}")), path)


def write_resnet(path: Path) -> None:
    model = timm.create_model("resnet18.a1_in1k", pretrained=True)
    export(model, {"image": Input(torch.zeros(1, 3, 224, 224), {})}, ["logits"], path)


class Calibration:
    """Seeded images, in the form in which ONNX Runtime's quantiser reads them."""

    def __init__(self) -> None:
        self.images = iter(
            np.random.default_rng(1).standard_normal((4, 1, 3, 224, 224), np.float32)
        )

    def get_next(self) -> dict[str, Any] | None:
        return next(({"image": image} for image in self.images), None)


def write_quantised(form: Any, path: Path) -> None:
    write_resnet(path)
    bytes_in = quantization.QuantType.QUInt8
    quantization.quantize_static(
        path, path, Calibration(), form, per_channel=True, activation_type=bytes_in
    )


def write_encoder(
    kind: Any, repository: str, inputs: Mapping[str, Input], outputs: Sequence[str], path: Path
) -> None:
    """A model of the transformers library, whose inputs and outputs keep their names."""
    model = kind.from_pretrained(repository)

    def run(*tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        results = model(**dict(zip(inputs, tensors, strict=True)))
        return tuple(results[name] for name in outputs)

    export(Function(model, run), inputs, outputs, path)


def write_decoder(repository: str, path: Path) -> None:
    """A language model that takes the keys and values of earlier tokens, and gives them longer."""
    model = transformers.AutoModelForCausalLM.from_pretrained(repository, dtype=torch.float32)

    def run(ids: torch.Tensor, mask: torch.Tensor, *past: torch.Tensor) -> tuple[torch.Tensor, ...]:
        cache = transformers.DynamicCache(zip(past[::2], past[1::2], strict=True))
        logits = model(input_ids=ids, attention_mask=mask, past_key_values=cache).logits
        return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))

    layers = model(tokens(5, "past").example, use_cache=True).past_key_values.layers
    past = {
        f"{number}.{kind}": Input(part.detach(), {0: "batch", 2: "past"})
        for number, layer in enumerate(layers)
        for kind, part in (("key", layer.keys), ("value", layer.values))
    }
    inputs = {"input_ids": tokens(3, "length"), "attention_mask": tokens(8, "total")}
    inputs |= {f"past.{name}": given for name, given in past.items()}
    export(Function(model, run), inputs, ["logits", *(f"present.{name}" for name in past)], path)


IMAGE = {"pixel_values": Input(torch.zeros(2, 3, 224, 224), {0: "batch"})}
ANY_IMAGE = {"pixel_values": Input(torch.zeros(1, 3, 320, 416), {2: "height", 3: "width"})}
WAVE = {"input_values": Input(torch.zeros(2, 16000), {0: "batch", 1: "samples"})}
SPEECH = {
    "input_features": Input(torch.zeros(2, 80, 3000), {0: "batch"}),
    "decoder_input_ids": tokens(4, "length"),
}
TRANSLATION = {
    "input_ids": tokens(9, "source"),
    "attention_mask": tokens(9, "source"),
    "decoder_input_ids": tokens(4, "target"),
}

write_vit = partial(
    write_encoder,
    transformers.AutoModelForImageClassification,
    "google/vit-base-patch16-224",
    IMAGE,
    ["logits"],
)

WRITERS: dict[str, Writer] = {
    "minilm_published": partial(write_published, "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "minilm_int8": partial(write_published, "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
    "resnet18_timm": write_resnet,
    "resnet18_qdq": partial(write_quantised, quantization.QuantFormat.QDQ),
    "resnet18_qlinear": partial(write_quantised, quantization.QuantFormat.QOperator),
    "silero_vad": partial(write_silero, "silero_vad.onnx"),
    "silero_vad_sequence": partial(write_silero, "silero_vad_16k_sequence.onnx"),
    "piper": partial(
        write_published,
        "rhasspy/piper-voices",
        "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    ),
    "distilgpt2_script": partial(write_decoder, "distilbert/distilgpt2"),
    "distilgpt2_dynamo": partial(write_decoder, "distilbert/distilgpt2"),
    "vit_script": write_vit,
    "vit_dynamo": write_vit,
    "whisper_script": partial(
        write_encoder,
        transformers.WhisperForConditionalGeneration,
        "openai/whisper-tiny",
        SPEECH,
        ["logits"],
    ),
    "t5_dynamo": partial(
        write_encoder,
        transformers.AutoModelForSeq2SeqLM,
        "google-t5/t5-small",
        TRANSLATION,
        ["logits"],
    ),
    "wav2vec2_script": partial(
        write_encoder, transformers.AutoModelForCTC, "facebook/wav2vec2-base-960h", WAVE, ["logits"]
    ),
    "detr_script": partial(
        write_encoder,
        transformers.AutoModelForObjectDetection,
        "facebook/detr-resnet-50",
        ANY_IMAGE,
        ["logits", "pred_boxes"],
    ),
    "smollm2_script": partial(write_decoder, "HuggingFaceTB/SmolLM2-135M-Instruct"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the models")
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: all")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or WRITERS:
        path = arguments.folder / f"{name}.onnx"
        with torch.no_grad():
            WRITERS[name](path)
        print(path, flush=True)


if __name__ == "__main__":
    main()
