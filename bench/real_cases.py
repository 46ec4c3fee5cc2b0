"""What each trained model is asked to do, as one or more calls."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np

from model_inputs import Array, make_inputs

Call: TypeAlias = dict[str, Array]


@dataclass(frozen=True)
class Job:
    calls: list[Call]
    # The sizes that stay the same throughout. ONNX Runtime is told them, and Tenon is not.
    dimensions: Mapping[str, int] = field(default_factory=dict)
    # The inputs that an engine gets from its own previous call, and the numbers of those outputs.
    feedback: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Case:
    model: str
    task: str
    make_job: Callable[[Path], Job]
    # A fraction of each output's largest value.
    tolerance: float = 1e-4


def seeded(model: Path, **dimensions: int) -> Job:
    return Job([make_inputs(model, dimensions)], dimensions)


def vowels(samples: int) -> Array:
    """Bursts of a sliding tone with formants, in faint noise, at 16 kHz."""
    time = np.arange(samples) / 16000
    phase = 2 * np.pi * np.cumsum(130 + 25 * np.sin(9 * time)) / 16000
    formants = np.array([[700], [1200], [2600]])
    harmonics = np.arange(1, 30)
    gains = (1 / (1 + ((130 * harmonics - formants) / 120) ** 2)).sum(axis=0)
    tone = gains @ np.sin(np.outer(harmonics, phase))
    noise = np.random.default_rng(0).standard_normal(samples)
    return np.asarray(0.1 * tone * np.maximum(np.sin(11 * time), 0) + 0.002 * noise, np.float32)


def voice_chunks(count: int) -> Array:
    """Silero takes 512 new samples at a time, after the 64 before them."""
    return np.lib.stride_tricks.sliding_window_view(vowels(64 + 512 * count), 576)[::512].copy()


def stream_voice(_: Path) -> Job:
    rest = {"state": np.zeros((2, 1, 128), np.float32), "sr": np.array(16000)}
    calls = [{"input": chunk[np.newaxis], **rest} for chunk in voice_chunks(100)]
    return Job(calls, feedback={"state": 1})


def detect_voice(_: Path) -> Job:
    state = np.zeros((1, 1, 128), np.float32)
    return Job([{"input": voice_chunks(100), "h": state, "c": state}])


def phonemes(count: int) -> Array:
    return np.random.default_rng(0).integers(14, 70, (1, count))


def speak_piper(_: Path) -> Job:
    without_noise = np.array([0, 1, 0], np.float32)
    return Job([{"input": phonemes(60), "input_lengths": np.array([60]), "scales": without_noise}])


def transcribe(_: Path) -> Job:
    return Job([{"input_values": vowels(48000)[np.newaxis]}])


def decode(model: Path, prompt: int, steps: int) -> Job:
    """A prompt, and then one token at a time, each step with the cache of the step before."""
    empty = make_inputs(model, {"past": 0})
    cache = [name for name in empty if name.startswith("past.")]
    text = np.random.default_rng(0).integers(20000, size=(1, prompt + steps))
    calls = []
    for past, total in zip(
        [0, *range(prompt, prompt + steps)], range(prompt, prompt + steps + 1), strict=True
    ):
        call = {"input_ids": text[:, past:total], "attention_mask": np.ones((1, total), np.int64)}
        for name in cache:
            _, heads, _, width = empty[name].shape
            call[name] = np.zeros((1, heads, past, width), np.float32)
        calls.append(call)
    return Job(calls, feedback={name: number for number, name in enumerate(cache, 1)})


def sentences(batch: int, length: int) -> Callable[[Path], Job]:
    return partial(seeded, batch_size=batch, sequence_length=length)


CASES = [
    Case("minilm_published", "1 x 7 tokens", sentences(1, 7)),
    Case("minilm_published", "3 x 200 tokens", sentences(3, 200)),
    # A last-digit difference in a float can move an 8-bit rounding by a whole step.
    Case("minilm_int8", "1 x 16 tokens", sentences(1, 16), tolerance=5e-2),
    Case("minilm_int8", "1 x 128 tokens", sentences(1, 128), tolerance=5e-2),
    Case("resnet18_timm", "1 image", seeded),
    Case("resnet18_qdq", "1 image", seeded, tolerance=5e-2),
    Case("resnet18_qlinear", "1 image", seeded, tolerance=5e-2),
    Case("silero_vad", "100 chunks, streamed", stream_voice),
    Case("silero_vad_sequence", "100 chunks at once", detect_voice),
    Case("piper", "60 phonemes", speak_piper),
    Case("vit_script", "1 image", partial(seeded, batch=1)),
    Case("vit_dynamo", "1 image", partial(seeded, batch=1)),
    Case("distilgpt2_script", "32 tokens, then 16 steps", partial(decode, prompt=32, steps=16)),
    Case("distilgpt2_dynamo", "32 tokens, then 16 steps", partial(decode, prompt=32, steps=16)),
    Case("whisper_script", "30 s, 16 tokens", partial(seeded, batch=1, length=16)),
    Case("t5_dynamo", "64 and 32 tokens", partial(seeded, batch=1, source=64, target=32)),
    Case("wav2vec2_script", "3 s", transcribe),
    Case("detr_script", "480 x 640", partial(seeded, height=480, width=640)),
    Case("smollm2_script", "32 tokens, then 8 steps", partial(decode, prompt=32, steps=8)),
]
