"""Recorded results of several models on the same tasks, and the figures that follow from them."""

import csv
import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from unicodedata import normalize

from quarterdeck.model.errors import Refused
from quarterdeck.model.text import count
from quarterdeck.routing.figures import SOLVED_BY, Bands, Figures, mean, scaled, shifted

MAX_BYTES = 32 << 20
MAX_MODELS = 500
MAX_CELLS = 1_000_000
MAX_USD = 1_000_000

_COLUMNS = ("task", "model", "solved", "cost_usd")
_SOLVED = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}
_SHRINK = 2  # tasks' worth of the band's mean in each model's figure


@dataclass(frozen=True)
class Outcomes:
    tasks: list[str]
    solved: dict[str, list[bool]]  # by model, in the order of the tasks
    usd: dict[str, list[float]]
    notes: tuple[str, ...]


def parse(data: bytes, source: str) -> Outcomes:
    try:
        if len(data) > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES >> 20} MiB")
        return _tabulate(_rows(data.decode("utf-8-sig")))
    except UnicodeDecodeError:
        problem = "it is not UTF-8 text"
    except (ValueError, csv.Error) as error:
        problem = str(error)
    raise Refused("bad_outcomes", f"Cannot use {source}: {problem}.")


def train(outcomes: Outcomes, tasks: Sequence[int]) -> tuple[dict[str, Figures], Bands]:
    """Each model's figures on those tasks alone, and the share of them in each band."""
    bands: list[list[int]] = [[] for _ in SOLVED_BY]
    for task in tasks:
        share = sum([solved[task] for solved in outcomes.solved.values()]) / len(outcomes.solved)
        bands[next(at for at, least in enumerate(SOLVED_BY) if share >= least)].append(task)
    wins = {
        model: [sum(map(solved.__getitem__, band)) for band in bands]
        for model, solved in outcomes.solved.items()
    }
    usual = [
        fmean(each[at] for each in wins.values()) / len(band) if band else SOLVED_BY[at]
        for at, band in enumerate(bands)
    ]
    figures = {}
    for model, usd in outcomes.usd.items():
        sums = [math.fsum(map(usd.__getitem__, band)) for band in bands]
        figures[model] = Figures(
            _shrunk(wins[model], bands, usual),
            _shrunk(sums, bands, [sum(sums) / len(tasks)] * len(bands)),
        )
    return figures, tuple(len(band) / len(tasks) for band in bands)


def published(outcomes: Outcomes) -> dict[str, Figures]:
    """For the router's own bands, so that each model keeps its solve rate and mean cost."""
    figures, mix = train(outcomes, range(len(outcomes.tasks)))
    return {
        model: Figures(
            shifted(each.solves, mean(each.solves, mix) - mean(each.solves)),
            scaled(each.usd, mean(each.usd, mix) / (mean(each.usd) or 1)),
        )
        for model, each in figures.items()
    }


def _shrunk(sums: Sequence[float], bands: list[list[int]], towards: Sequence[float]) -> Bands:
    return tuple(
        (total + _SHRINK * usual) / (len(band) + _SHRINK)
        for total, band, usual in zip(sums, bands, towards, strict=True)
    )


def _rows(text: str) -> Iterator[tuple[int, str, str, bool, float | None]]:
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
    header = [name.strip().lower() for name in next(filter(None, reader), [])]
    if unclear := [name for name in _COLUMNS if header.count(name) != 1]:
        raise ValueError(f"its first line must name each of these once: {', '.join(unclear)}")
    places = [header.index(name) for name in _COLUMNS]
    for row in reader:
        if not "".join(row).strip():
            continue
        line = f"line {reader.line_num}"
        if len(row) != len(header):
            raise ValueError(f"{line} has {count(len(row), 'field')}, not {len(header)}")
        task, model, solved, cost = (row[place].strip() for place in places)
        if not task or not model:
            raise ValueError(f"{line} has no {'model' if task else 'task'}")
        if solved.lower() not in _SOLVED:
            raise ValueError(f"{line} has {solved[:20]!r} for solved, which is 1 or 0")
        yield reader.line_num, task, model, _SOLVED[solved.lower()], _usd(cost, line)


def _usd(cost: str, line: str) -> float | None:
    try:
        if not cost or 0 <= float(cost) <= MAX_USD:
            return float(cost) if cost else None
    except ValueError:
        pass
    raise ValueError(f"{line} has {cost[:20]!r} for cost_usd, which is 0 to {MAX_USD:,} or blank")


def _tabulate(rows: Iterator[tuple[int, str, str, bool, float | None]]) -> Outcomes:
    runs: dict[str, dict[str, tuple[bool, float | None]]] = {}
    spellings: dict[str, str] = {}
    for line, task, model, passed, cost in rows:
        usual_name = spellings.setdefault(normalize("NFKC", model).casefold().rstrip("."), model)
        if usual_name != model:
            raise ValueError(f"line {line} spells {usual_name[:60]!r} as {model[:60]!r}")
        if task in runs.setdefault(model, {}):
            raise ValueError(f"line {line} is a second result of {model[:60]!r} on {task[:60]!r}")
        if len(runs) > MAX_MODELS:
            raise ValueError(f"it has more than {MAX_MODELS} models")
        runs[model][task] = passed, cost
    known = {m: [usd for _, usd in runs[m].values() if usd is not None] for m in sorted(runs)}
    models = [model for model, costs in known.items() if costs]
    tasks = sorted({task for model in models for task in runs[model]})
    if len(tasks) < 2:
        raise ValueError("it needs results with costs for at least two tasks")
    if len(tasks) * len(models) > MAX_CELLS:
        raise ValueError(f"its tasks times its models come to more than {MAX_CELLS:,}")
    solved, usd = {}, {}
    for model in models:
        cells, usual = [runs[model].get(task, (False, None)) for task in tasks], fmean(known[model])
        solved[model] = [passed for passed, _ in cells]
        usd[model] = [usual if cost is None else cost for _, cost in cells]
    gaps = {
        "Models left out for having no costs": len(runs) - len(models),
        "Blank costs, taken as the model's mean": sum(len(runs[m]) - len(known[m]) for m in models),
        "Missing results, taken as failures": sum(len(tasks) - len(runs[m]) for m in models),
    }
    return Outcomes(tasks, solved, usd, tuple(f"{what}: {n}." for what, n in gaps.items() if n))
