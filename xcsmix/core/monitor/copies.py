"""Noticing that rows are copies of earlier ones, as in epochs or after a careless join.

Take a row whose input has come before. If its target is a new draw, the earlier target forecasts it
with twice the loss of the noise. If it is a copy, with none. So rows count as copies while their
twins clearly beat the rules. Among few possible inputs twins come by chance, and are not sought.

A copy is no new evidence, so no rule learns it. Its input is answered from the twin instead.
"""

import math
from typing import Annotated

import numpy as np

from xcsmix.core.compiler.jit import entry, kernel
from xcsmix.core.compiler.native import count_bits
from xcsmix.core.data.fields import COUNT, Derived, Saved, Scratch, summed
from xcsmix.core.data.parts import Axes, Options, Part
from xcsmix.core.data.records import Floats, Integers, Words
from xcsmix.core.monitor.findings import Findings
from xcsmix.core.xcs.credit import pooled_loss
from xcsmix.core.xcs.population import Population
from xcsmix.core.xcs.rows.stream import NUMERIC_BINS, Stream

TWIN_DOUBT = 3.0  # how many times a twin's loss counts
SURE_LEAD = 6.0
MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio


class Copies(Part, name="copies"):
    # The latest rows that were no copies, at their count modulo the room: a hash of each input,
    # and its targets or its class.
    count: Annotated[int, Saved(within=COUNT)]
    marks: Annotated[Words, Saved("marked")]
    targets: Annotated[Floats, Saved("marked", "kept")]
    losses: Annotated[Floats, Saved("marked", within=(0, 1e300))]  # before it was learned
    passed_before: Annotated[Integers, Saved("marked", within=COUNT)]
    # Chains by the hash, from new to old. A link is a row's count plus one.
    heads: Annotated[Integers, Derived("marked")]
    next_links: Annotated[Integers, Derived("marked")]
    lead: Annotated[float, Saved()]  # of the twins over the rules, in variances of the noise
    doubted: Annotated[int, Saved(within=COUNT)]  # twins since it was at its lowest
    passed: Annotated[int, Saved(merge=summed, within=COUNT)]
    own: Annotated[Floats, Scratch("kept")]
    first: Annotated[int, Saved(within=COUNT)]  # the count before which rows are forgotten

    @staticmethod
    def axes(options: Options, known: Axes) -> Axes | None:
        own = {"marked": known["window"], "kept": max(known["numbers"], 1)}
        return own if options["calibrates"] and options["evolution"] == "guided" else None

    def reset(self) -> None:
        """Short rules are to give every answer themselves."""
        self.first = self.count


@kernel
def is_copy(
    p: Population, copies: Copies, found: Findings, x: Floats, y: Floats, answer: Floats
) -> bool:
    """Judge a row by the rules' answer for it, and note it if it is no copy."""
    own = copies.own
    for output in range(len(y)):
        if not p.settings.one_hot:
            own[output] = y[output]
        elif y[output] > 0.5:
            own[0] = output
    mark, room = _mark_of(found, x), len(copies.marks)
    noise, loss = _noise(p, answer), pooled_loss(p.stream, y, answer)
    twin = _find_twin(p, copies, found, mark, noise)
    if twin >= 0:
        # The rules have learned the twin, so their loss on this row flatters them.
        gap, fair = _gap(p, copies.targets[twin], own), max(loss, copies.losses[twin])
        unit = max(noise, copies.losses[twin])
        _weigh_twin(copies, found, (min(fair, unit) - TWIN_DOUBT * min(gap, 2.0 * unit)) / unit)
        if found.has_copies and gap <= noise:
            copies.passed += 1
            return True
    place = copies.count % room
    for output in range(len(own)):
        copies.targets[place, output] = own[output]
    copies.marks[place], copies.losses[place] = mark, loss
    copies.passed_before[place] = copies.passed
    _link(copies, copies.count)
    copies.count += 1
    return False


@kernel
def recall_twin(p: Population, copies: Copies, found: Findings, x: Floats, answer: Floats) -> None:
    """Answer an input that has come before with its target. For classes, leave some doubt."""
    twin = _find_twin(p, copies, found, _mark_of(found, x), found.typical_loss)
    for output in range(len(answer) if twin >= 0 else 0):
        if p.settings.one_hot:
            share = copies.lead / (copies.lead + 1.0)
            answer[output] += share * ((copies.targets[twin, 0] == output) - answer[output])
        else:
            answer[output] = copies.targets[twin, output]


@kernel
def _find_twin(
    p: Population, copies: Copies, found: Findings, mark: np.uint64, noise: float
) -> int:
    """Return the place of the latest row with this input, or -1.

    An input that has had two targets is noisy, and must not count against copies in each epoch.
    """
    room = len(copies.marks)
    oldest = max(copies.count - room, copies.first)
    link = _seek(copies, copies.heads[_chain_of(mark, room)], mark, oldest)
    twin = (link - 1) % room if link > oldest else 0
    age = 1 + copies.count - link + copies.passed - copies.passed_before[twin]
    if link <= oldest or not _are_unlikely(found, age):
        return -1
    link = _seek(copies, copies.next_links[twin], mark, oldest)
    is_noisy = (
        link > oldest and _gap(p, copies.targets[twin], copies.targets[(link - 1) % room]) > noise
    )
    return -1 if is_noisy else twin


@kernel
def _seek(copies: Copies, link: int, mark: np.uint64, oldest: int) -> int:
    while link > oldest and copies.marks[(link - 1) % len(copies.marks)] != mark:
        link = copies.next_links[(link - 1) % len(copies.marks)]
    return link


@kernel
def _noise(p: Population, answer: Floats) -> float:
    """Return the loss that the rules expect of this row."""
    total = 1e-300
    for output, own in enumerate(answer):
        variance = own * (1.0 - own) if p.settings.one_hot else p.spread[output] ** 2
        total += p.stream.output_weight[output] * variance
    return min(total, 1e300)


@kernel
def _gap(p: Population, one: Floats, other: Floats) -> float:
    """Return the doubted loss between two rows' `targets`."""
    return TWIN_DOUBT * (
        2.0 * (one[0] != other[0]) if p.settings.one_hot else pooled_loss(p.stream, one, other)
    )


@kernel
def _weigh_twin(copies: Copies, found: Findings, lead: float) -> None:
    """Take a step of a sequential test."""
    copies.lead = min(max(copies.lead + lead, -SURE_LEAD), 5.0 * SURE_LEAD)
    copies.doubted = copies.doubted + 1 if copies.lead > -SURE_LEAD else 0
    if copies.lead > SURE_LEAD and not found.has_copies:
        _forget_errors(found.stream, copies.doubted)
    found.has_copies = copies.lead > (0.0 if found.has_copies else SURE_LEAD)


@kernel
def _forget_errors(stream: Stream, rows: int) -> None:
    """The rules had seen the latest rows before, so their errors must not calibrate intervals."""
    window = stream.window_residual.shape[1]
    for residuals in stream.window_residual:
        for time in range(max(stream.time - min(rows, window), 0), stream.time):
            residuals[time % window] = math.nan


@kernel
def _mark_of(found: Findings, x: Floats) -> np.uint64:
    mark = np.uint64(0)
    for j in range(len(x)):
        if x[j] != 0.0 and not found.is_muted[j]:  # so a new key changes no sparse row's
            bits = np.float64(math.inf if math.isnan(x[j]) else x[j]).view(np.uint64)
            mark = np.multiply(mark ^ bits ^ np.uint64(j), MIXER)
            mark ^= mark >> np.uint64(29)
    return mark


@kernel
def _chain_of(mark: np.uint64, room: int) -> int:
    return int(np.int64(np.multiply(mark, MIXER) >> np.uint64(32)) * room >> 32)


@kernel
def _link(copies: Copies, row: int) -> None:
    room = len(copies.marks)
    chain = _chain_of(copies.marks[row % room], room)
    copies.next_links[row % room], copies.heads[chain] = copies.heads[chain], row + 1


@entry
def link_all_marks(copies: Copies) -> None:
    for chain in range(len(copies.heads)):
        copies.heads[chain] = 0
    for row in range(max(copies.count - len(copies.marks), 0), copies.count):
        _link(copies, row)


@kernel
def _are_unlikely(found: Findings, rows: int) -> bool:
    """Return whether the features' values make ten times as many inputs as these rows."""
    stream, inputs = found.stream, 1.0
    for j in range(len(stream.span)):
        if found.is_muted[j]:
            continue
        edges, values = stream.bin_edges[j], 1
        for edge in range(1, NUMERIC_BINS):
            values += edges[edge] > edges[edge - 1]
        if stream.symbol_count[j] > 0:
            values = count_bits(stream.symbols_seen[j])
        inputs *= values
        if inputs > 10.0 * rows or (values == NUMERIC_BINS and stream.symbol_count[j] == 0):
            return True
    return False
