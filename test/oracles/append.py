"""The events of unit/append.c, as a user's own file."""

import h5py
import numpy as np


def make(path: str, count: str) -> None:
    events = np.arange(int(count))
    hit_counts = np.where(events % 50 == 9, 700, events % 4)
    hit_events = np.repeat(events, hit_counts)
    places = np.concatenate([np.arange(n) for n in hit_counts])
    with h5py.File(path, "w") as file:
        file["spill/run"] = np.full(len(events), 7, "u4")
        file["spill/subrun"] = (events % 4).astype("u1")
        file["spill/evt"] = events.astype("i8")
        file["spill/label"] = np.array([f"e{event}" for event in events], "S6")
        file["rec.hits/run"] = np.full(len(hit_events), 7, "u4")
        file["rec.hits/subrun"] = (hit_events % 4).astype("i2")
        file["rec.hits/evt"] = hit_events.astype("u4")
        file["rec.hits/cell"] = (hit_events - places).astype("i4")
        file["rec.hits/position"] = (hit_events + places)[:, None] + np.array([0, 0.25, 0.5])
        file["exposure/run"] = np.full(4, 7, "u4")
        file["exposure/subrun"] = np.arange(4, dtype="u4")
        file["exposure/pot"] = 1.5 * np.arange(4)
