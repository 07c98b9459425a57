"""The eight queries of the IRIS-HEP ADL benchmark, event by event, as hslab-queries(7) has them."""

from collections import defaultdict
from itertools import combinations

import h5py
import numpy as np


def load(name):
    with h5py.File(name) as file:
        columns = [values[:] for values in file.values()]
        return np.rec.fromarrays(columns, names=list(file))


def by_event(particles):
    events = defaultdict(list)
    for particle in particles:
        events[int(particle.evt)].append(particle)
    return events


def total(particles):
    """The mass and the transverse momentum of some particles together."""
    pt, eta, phi, mass = np.array([(p.pt, p.eta, p.phi, p.mass) for p in particles]).T
    momenta = np.array([pt * np.cos(phi), pt * np.sin(phi), pt * np.sinh(eta)])
    energy = np.sqrt((momenta**2).sum(axis=0) + mass**2).sum()
    momentum = momenta.sum(axis=1)
    return np.sqrt(max(energy**2 - momentum @ momentum, 0)), np.hypot(*momentum[:2])


def distance(a, b):
    return np.hypot(a.eta - b.eta, np.angle(np.exp(1j * (a.phi - b.phi))))


def answers(event, jets, muons, electrons):
    """Each histogram's name, and a value that one event gives it."""
    yield "q1", event.met
    yield from (("q2", jet.pt) for jet in jets)
    yield from (("q3", jet.pt) for jet in jets if abs(jet.eta) < 1)
    if sum(jet.pt > 40 for jet in jets) >= 2:
        yield "q4", event.met

    def opposite(leptons):
        return [(a, b) for a, b in combinations(leptons, 2) if a.charge != b.charge]

    if any(60 < total(pair)[0] < 120 for pair in opposite(muons)):
        yield "q5", event.met

    if len(jets) >= 3:
        three = min(combinations(jets, 3), key=lambda three: abs(total(three)[0] - 172.5))
        yield "q6-pt", total(three)[1]
        yield "q6-btag", max(jet.btag for jet in three)

    leptons = muons + electrons
    hard = [lepton for lepton in leptons if lepton.pt > 10]
    isolated = [jet for jet in jets if all(distance(jet, lepton) >= 0.4 for lepton in hard)]
    yield "q7", sum(jet.pt for jet in isolated if jet.pt > 30)

    pairs = opposite(muons) + opposite(electrons)
    if len(leptons) >= 3 and pairs:
        a, b = min(pairs, key=lambda pair: abs(total(pair)[0] - 91.2))
        other = max((c for c in leptons if c is not a and c is not b), key=lambda c: c.pt)
        yield "q8", np.sqrt(2 * other.pt * event.met * (1 - np.cos(other.phi - event.met_phi)))


def check():
    tables = [by_event(load(f"{name}.h5")) for name in ("jets", "muons", "electrons")]
    values = defaultdict(list)
    for event in load("events.h5"):
        for name, value in answers(event, *(table[int(event.evt)] for table in tables)):
            values[name].append(value)

    assert len(values) == 9
    for name, entries in values.items():
        counts = np.histogram(entries, 100, (0, 1 if name == "q6-btag" else 200))[0]
        assert counts.sum() > 50, name
        assert np.array_equal(load(f"{name}.h5")["count"], counts), name
