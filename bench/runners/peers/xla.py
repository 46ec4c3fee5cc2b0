"""A runner for XLA, through JAX, that speaks the protocol of ../main.cpp.

XLA reads no ONNX, so the array programs of workloads.py are written again here. Their calls are
long enough to hide Python's overhead. XLA starts as many threads as the process has cores.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import jax
import numpy as np
import onnx
from jax import Array
from jax import numpy as jnp


def black_scholes(spot: Array, strike: Array, years: Array) -> Array:
    def cdf(x: Array) -> Array:
        return 0.5 * (1 + jax.lax.erf(x * 0.70710678))

    spot, strike, years = abs(spot) + 1, abs(strike) + 1, abs(years) + 0.1
    spread = 0.3 * jnp.sqrt(years)
    d1 = (jnp.log(spot / strike) + 0.065 * years) / spread
    return spot * cdf(d1) - strike * jnp.exp(-0.02 * years) * cdf(d1 - spread)


def nbody(position: Array, mass: Array) -> Array:
    offset = position[:, None, :] - position[:, :, None]
    squared = (offset * offset).sum(0) + 0.01
    return (offset * (mass / (squared * jnp.sqrt(squared)))).sum(2)


def add_layernorm(x: Array, y: Array, gain: Array, bias: Array) -> Array:
    return jax.nn.standardize(x + y, epsilon=1e-5) * gain + bias


def attention(q: Array, k: Array, v: Array) -> Array:
    return jax.nn.softmax(q @ k.mT * 0.125) @ v


# Each takes its model's inputs, and then its weights.
PROGRAMS = {
    program.__name__: program for program in (black_scholes, nbody, add_layernorm, attention)
}


def time_calls(call: Callable[[], object], duration: float) -> list[float]:
    """The seconds of each call, of which there is at least one."""
    samples: list[float] = []
    end = time.perf_counter() + duration
    while (start := time.perf_counter()) < end or not samples:
        call()
        samples.append(time.perf_counter() - start)
    return samples


def main() -> None:
    job = json.loads(sys.argv[1])
    model, output = Path(job["model"]), Path(job["folder"]) / "output_0.npy"
    # Handing each call to another thread would only add to its time.
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    jax.config.update("jax_platforms", "cpu")
    inputs = map(np.load, job["inputs"].values())
    weights = map(onnx.numpy_helper.to_array, onnx.load(model).graph.initializer)
    operands = jax.device_put([*inputs, *weights])
    function = PROGRAMS[model.stem]
    # Donating the last result is how XLA is given a preallocated output.
    result = jnp.zeros_like(jax.eval_shape(function, *operands))
    in_place = jax.jit(lambda _, *rest: function(*rest), donate_argnums=0, keep_unused=True)
    program = in_place.lower(result, *operands).compile()

    def call() -> None:
        nonlocal result
        result = program(result, *operands).block_until_ready()

    [first_call] = time_calls(call, 0)
    np.save(output, result)
    answer = {
        "first_call_seconds": first_call,
        "version": jax.__version__,
        "outputs": [str(output)],
    }
    print(json.dumps(answer), flush=True)
    for line in sys.stdin:
        warm_up, duration = map(float, line.split())
        time_calls(call, warm_up)
        print(statistics.median_low(time_calls(call, duration)), flush=True)


if __name__ == "__main__":
    main()
