"""The record that a Markov chain leaves in the document."""

from __future__ import annotations

from .units import Entry


class MoveCount(Entry, frozen=True):
    proposed: int
    accepted: int


class Chain(Entry, frozen=True):
    """How a sampler ran: its energy before and after, and how often each move was tried and taken."""

    steps: int
    start_energy: float
    end_energy: float
    moves: dict[str, MoveCount]
