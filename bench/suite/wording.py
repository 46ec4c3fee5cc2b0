"""Figures and names as the reports write them."""

import math

from suite.results import Results


def figure(value: float) -> str:
    """Three significant digits, or all the whole ones."""
    decimals = 2 - math.floor(math.log10(float(f"{value:.3g}"))) if value else 0
    return f"{value:,.{max(decimals, 0)}f}"


def ratio(value: float | None) -> str:
    return f"{figure(value)}x" if value else ""


def thread_count(threads: int) -> str:
    return "1 thread" if threads == 1 else f"{threads} threads"


def printable(text: str) -> str:
    """Names and messages come from files, and must command no terminal and break no markup."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def setting(results: Results) -> str:
    """Where and when, and against what."""
    versions = [f"{name} {version}" for name, version in results.versions.items() if version]
    return ", ".join([results.processor, *versions, results.date])
