"""One workload for each family of ONNX operators, at a size that real models use."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import onnx
import onnx.parser

from model_inputs import Array

Constant: TypeAlias = Array | list[int] | list[float] | int | float

random = np.random.default_rng(0)


class Workload(NamedTuple):
    name: str
    inputs: str
    # ONNX text. The values whose names start with "out" are the outputs.
    nodes: str
    constants: dict[str, Constant]


def workload(name: str, inputs: str, nodes: str, **constants: Constant) -> Workload:
    return Workload(name, inputs, nodes, constants)


def normal(*shape: int, scale: float = 0.05) -> Array:
    return random.normal(0, scale, shape).astype(np.float32)


def recurrent() -> Iterator[Workload]:
    for name, gates, options, batch, hidden in (
        ("LSTM", 4, "", 1, 128),
        ("LSTM", 4, ', direction = "bidirectional"', 8, 256),
        ("GRU", 3, ", linear_before_reset = 1", 1, 256),
        ("RNN", 1, "", 16, 128),
    ):
        ways, width = 2 if "bidirectional" in options else 1, gates * hidden
        yield workload(
            f"{name.lower()}_{batch}x{hidden}",
            f"float[100, {batch}, 80] x",
            f"out = {name}<hidden_size = {hidden}{options}>(x, w, r, b)",
            w=normal(ways, width, 80),
            r=normal(ways, width, hidden),
            b=normal(ways, 2 * width),
        )


def control_flow() -> Iterator[Workload]:
    yield workload(
        "scan",
        "float[1000, 64] x, float[64] start",
        """out, outs = Scan(start, x) <num_scan_inputs = 1,
           body = step (float[64] s, float[64] item)
           => (float[64] next, float[64] seen) {
             faded = Mul(s, fade) total = Add(faded, item) next = Tanh(total) seen = Identity(next)
           }>""",
        fade=0.9,
    )
    yield workload(
        "loop_and_if",
        "float[8, 64] x",
        """out = Loop(count, "", x) <body = step (int64 i, bool go, float[8, 64] s)
           => (bool again, float[8, 64] next) {
             again = Identity(go) rest = Mod(i, two) is_odd = Cast<to = 9>(rest)
             next = If(is_odd) <then_branch = odd () => (float[8, 64] a) { a = MatMul(s, w) },
                                else_branch = even () => (float[8, 64] b) { b = Tanh(s) }>
           }>""",
        count=100,
        two=2,
        w=normal(64, 64, scale=0.12),
    )


def searching() -> Iterator[Workload]:
    yield workload("top_k", "float[8, 50257] x", "out, outs = TopK(x, k)", k=[50])
    yield workload("sort", "float[64, 2000] x", "out, outs = TopK(x, k)", k=[2000])
    yield workload("arg_max", "float[1, 21, 256, 256] x", "out = ArgMax<axis = 1>(x)")
    above = "mask = Greater(x, bar)"
    yield workload("non_zero", "float[512, 512] x", f"{above} out = NonZero(mask)", bar=1.0)
    rows = f"{above} out = Compress<axis = 0>(rows, mask)"
    yield workload("compress", "float[8400] x, float[8400, 84] rows", rows, bar=0.5)
    ids = "wide = Mul(x, spread) ids = Cast<to = 7>(wide) out, out1, out2, out3 = Unique(ids)"
    yield workload("unique", "float[50000] x", ids, spread=1000.0)
    corners = random.uniform(0, 600, (1, 8400, 2))
    boxes = np.concatenate([corners, corners + random.uniform(20, 120, (1, 8400, 2))], 2)
    yield workload(
        "non_max_suppression",
        "float[1, 20, 8400] scores",
        "out = NonMaxSuppression(boxes, scores, limit, overlap, bar)",
        boxes=boxes.astype(np.float32),
        limit=[100],
        overlap=[0.5],
        bar=[2.0],
    )


def indexing() -> Iterator[Workload]:
    matrix, picks = "float[512, 1024] x", random.integers(1024, size=(512, 256))
    yield workload("gather_elements", matrix, "out = GatherElements<axis = 1>(x, i)", i=picks)
    places = random.integers(512, size=(100000, 2))
    yield workload("gather_nd", matrix, "out = GatherND(x, i)", i=places)
    yield workload(
        "scatter_elements",
        f"{matrix}, float[512, 256] u",
        'out = ScatterElements<axis = 1, reduction = "add">(x, i, u)',
        i=picks,
    )
    yield workload(
        "scatter_nd",
        "float[4096, 128] x, float[1000, 128] u",
        "out = ScatterND(x, i, u)",
        i=random.permutation(4096)[:1000, None],
    )
    yield workload("cumulative_sum", matrix, "out = CumSum(x, axis)", axis=1)
    classes = "wide = Mul(x, spread) ids = Cast<to = 7>(wide) out = OneHot(ids, depth, values)"
    yield workload("one_hot", "float[1024] x", classes, spread=50.0, depth=512, values=[0.0, 1.0])
    yield workload("triangle", matrix, "out = Trilu(x)")


def sampling() -> Iterator[Workload]:
    for name, options, shape, factor in (
        ("nearest", 'mode = "nearest"', "1, 128, 40, 40", 2.0),
        ("linear", 'mode = "linear"', "1, 64, 64, 64", 2.0),
        ("cubic", 'mode = "cubic"', "1, 3, 256, 256", 1.5),
        ("antialias", 'mode = "linear", antialias = 1', "1, 3, 720, 1280", 0.25),
    ):
        nodes = f'out = Resize<{options}>(x, "", scales)'
        scales = [1.0, 1.0, factor, factor]
        yield workload(f"resize_{name}", f"float[{shape}] x", nodes, scales=scales)
    warp = "grid = Tanh(g) out = GridSample(x, grid)"
    yield workload("grid_sample", "float[1, 32, 96, 96] x, float[1, 96, 96, 2] g", warp)
    corners = random.uniform(0, 30, (200, 2))
    yield workload(
        "roi_align",
        "float[1, 256, 50, 50] x",
        "out = RoiAlign<output_height = 7, output_width = 7, sampling_ratio = 2>(x, boxes, images)",
        boxes=np.hstack([corners, corners + random.uniform(2, 19, (200, 2))]).astype(np.float32),
        images=[0] * 200,
    )
    image = "float[1, 64, 128, 128] x"
    pads = [0, 0, 3, 3] * 2
    yield workload("pad_reflect", image, 'out = Pad<mode = "reflect">(x, pads)', pads=pads)
    yield workload("depth_to_space", image, 'out = DepthToSpace<blocksize = 2, mode = "CRD">(x)')


def windows() -> Iterator[Workload]:
    for name, shape, weights, options in (
        ("2d", "1, 128, 32, 32", normal(128, 64, 4, 4), "strides = [2, 2], pads = [1, 1, 1, 1]"),
        ("odd", "1, 64, 48, 48", normal(64, 32, 3, 3), "strides = [2, 2], pads = [1, 1, 0, 0]"),
        ("1d", "1, 256, 200", normal(256, 128, 16), "strides = [8], pads = [4, 4]"),
    ):
        nodes = f"out = ConvTranspose<{options}>(x, w)"
        yield workload(f"conv_transpose_{name}", f"float[{shape}] x", nodes, w=weights)
    image, window = "float[1, 64, 56, 56] x", "kernel_shape = [3, 3], pads = [1, 1, 1, 1]"
    yield workload("average_pool", image, f"out = AveragePool<{window}>(x)")
    yield workload("max_pool_indices", image, f"out, outs = MaxPool<{window}, strides = [2, 2]>(x)")
    yield workload("local_response", image, "out = LRN<size = 5>(x)")
    fold = "out = Col2Im<pads = [1, 1, 1, 1]>(x, image, block)"
    yield workload("col2im", "float[1, 288, 3136] x", fold, image=[56, 56], block=[3, 3])


def formulas() -> Iterator[Workload]:
    heads = "float[2, 128, 8, 64] q, float[2, 128, 8, 64] k"
    yield workload("einsum", heads, 'out = Einsum<equation = "bqhd,bkhd->bhqk">(q, k)')
    grouped = "float[1, 8, 256, 64] q, float[1, 2, 256, 64] k, float[1, 2, 256, 64] v"
    yield workload("attention_grouped", grouped, "out = Attention<is_causal = 1>(q, k, v)")
    yield workload(
        "rotary_embedding",
        "float[1, 12, 512, 64] x, float[1, 512, 32] c, float[1, 512, 32] s",
        "out = RotaryEmbedding(x, c, s)",
    )
    inverses = "t = Tanh(x) out = Asin(t) out1 = Atan(x) out2 = Asinh(x) out3 = Tan(t)"
    yield workload("trigonometry", "float[262144] x", inverses)
    loss = "out = SoftmaxCrossEntropyLoss(x, labels)"
    yield workload("loss", "float[256, 1000] x", loss, labels=random.integers(1000, size=256))
    yield workload("determinant", "float[2000, 4, 4] x", "out = Det(x)")
    yield workload("dft", "float[64, 1024, 2] x", "out = DFT(x)")
    yield workload(
        "stft",
        "float[1, 48000, 1] x",
        "out = STFT(x, step, window)",
        step=160,
        window=np.hanning(400).astype(np.float32),
    )
    # No two engines draw the same numbers, so only a bound on them can be checked.
    noise = "n = RandomNormalLike(x) out = Less(n, bound)"
    yield workload("random_normal", "float[262144] x", noise, bound=100.0)
    half = "h = Cast<to = 10>(x) w16 = Cast<to = 10>(w) y = MatMul(h, w16) out = Cast<to = 1>(y)"
    yield workload("half_product", "float[128, 768] x", half, w=normal(768, 768))


def quantised() -> Iterator[Workload]:
    def weights(*shape: int) -> Array:
        return random.integers(-63, 64, shape, np.int8)

    shared: dict[str, Constant] = {
        "scale": 2.0**-5,
        "fine": 2.0**-11,
        "coarse": 2.0**-3,
        "zero": np.array(128, np.uint8),
        "none": np.array(0, np.int8),
    }
    bytes_in = "q = QuantizeLinear(x, scale, zero)"
    for name, shape, filters, options in (
        ("3x3", "1, 128, 28, 28", weights(128, 128, 3, 3), "pads = [1, 1, 1, 1]"),
        ("1x1", "1, 256, 28, 28", weights(256, 256, 1, 1), "group = 1"),
        ("depthwise", "1, 144, 56, 56", weights(144, 1, 3, 3), "group = 144, pads = [1, 1, 1, 1]"),
    ):
        nodes = (
            f"{bytes_in} out = QLinearConv<{options}>(q, scale, zero, w, fine, none, coarse, zero)"
        )
        yield workload(f"qlinear_conv_{name}", f"float[{shape}] x", nodes, w=filters, **shared)
    product = f"""{bytes_in} a = DequantizeLinear(q, scale, zero)
                  b = DequantizeLinear(w, fine, none)
                  y = MatMul(a, b) out = QuantizeLinear(y, coarse, zero)"""
    yield workload("qdq_product", "float[128, 768] x", product, w=weights(768, 768), **shared)
    dynamic = "q, s, z = DynamicQuantizeLinear(x) out = MatMulInteger(q, w, z)"
    yield workload("dynamic_product", "float[16, 768] x", dynamic, w=weights(768, 3072))


def fused_bert() -> Iterator[Workload]:
    yield workload(
        "fused_bert_layer",
        "int32[1, 128] ids, int32[1, 128] mask",
        """x, lengths = com.microsoft.EmbedLayerNormalization(
               ids, "", words, places, "", gain, shift, mask)
           seen = com.microsoft.Attention<num_heads = 12>(x, qkv, qkv_bias, lengths)
           y = com.microsoft.SkipLayerNormalization(seen, x, gain, shift, shift)
           wide = com.microsoft.FusedMatMul<transB = 1, alpha = 0.5>(y, w)
           bent = com.microsoft.BiasGelu(wide, bias)
           narrow = MatMul(bent, w)
           out = com.microsoft.FastGelu(narrow, shift)""",
        words=normal(1000, 384),
        places=normal(512, 384),
        gain=1 + normal(384),
        shift=normal(384),
        qkv=normal(384, 1152),
        qkv_bias=normal(1152),
        w=normal(1536, 384),
        bias=normal(1536),
    )


def initializer(name: str, value: Constant) -> onnx.TensorProto:
    array = np.asarray(value)
    narrowed = array.astype(np.float32) if array.dtype == np.float64 else array
    return onnx.numpy_helper.from_array(narrowed, name)


def model_of(each: Workload) -> onnx.ModelProto:
    outputs = ", ".join(dict.fromkeys(re.findall(r"\bout[s\d]?\b", each.nodes)))
    # ONNX Runtime lacks the newest versions of some operators.
    opset = 23 if re.search(r"= (Attention|RotaryEmbedding)", each.nodes) else 21
    header = f'<ir_version: 11, opset_import: ["": {opset}, "com.microsoft": 1]>'
    model = onnx.parser.parse_model(
        f"{header} model ({each.inputs}) => ({outputs}) {{{each.nodes}}}"
    )
    model.graph.initializer.extend(initializer(*entry) for entry in each.constants.items())
    return onnx.shape_inference.infer_shapes(model)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write the models")
    folder = parser.parse_args().folder / "operators"
    folder.mkdir(parents=True, exist_ok=True)
    families = recurrent, control_flow, searching, indexing, sampling, windows, formulas, quantised
    for family in (*families, fused_bert):
        for each in family():
            onnx.save(model_of(each), folder / f"{each.name}.onnx")


if __name__ == "__main__":
    main()
