"""Fetch two trained models from huggingface.co and write them as ONNX files."""

import argparse
import shutil
from pathlib import Path

import huggingface_hub
import timm
import torch


def write_minilm(path: Path) -> None:
    """The publisher's own ONNX file, unmodified. Its batch and length are symbolic."""
    published = huggingface_hub.hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    shutil.copyfile(published, path)


def write_resnet(path: Path) -> None:
    """A PyTorch export of ResNet-18 with ImageNet weights, for one image."""
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    torch.onnx.export(
        model,
        (torch.zeros(1, 3, 224, 224),),
        path,
        input_names=["image"],
        output_names=["logits"],
        opset_version=18,
        dynamo=False,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the models")
    folder: Path = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name, write in ("minilm_published", write_minilm), ("resnet18_timm", write_resnet):
        path = folder / f"{name}.onnx"
        write(path)
        print(path, flush=True)


if __name__ == "__main__":
    main()
