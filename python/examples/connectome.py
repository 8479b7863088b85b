"""Stimulate the first of three layers of neurons, and silence half of the second. Writes connectome.png."""

import matplotlib.pyplot as plt
import numpy as np

import tandem

# Each neuron of a layer of 50 reaches a fifth of the next, with 12 contacts, and one in ten inhibits.
# Your own edge list goes here.
rng = np.random.default_rng(1)
layer = np.arange(150) // 50
sources, targets = np.nonzero((layer[None, :] == layer[:, None] + 1) & (rng.random((150, 150)) < 0.2))
weights = np.where(sources % 10 == 9, -12, 12)
stimuli = [{"neurons": np.flatnonzero(layer == 0), "rate": 100, "start": 0.1, "stop": 0.4}]

_, axes = plt.subplots(2, sharex=True, layout="constrained")
experiments = {"intact": np.arange(0), "half silenced": np.arange(50, 75)}
for plot, (title, silenced) in zip(axes, experiments.items(), strict=True):
    layout = {"stimuli": stimuli, "silenced": silenced}
    sim = tandem.Scene("connectome", edges=(sources, targets, weights), layout=layout, trials=5).build()
    sim.record_spikes()
    sim.run(until=0.5)

    rates = sim.table("rates")
    ids = rates["id"]
    print(f"{title}: {rates['rate_hz'][layer[ids] == 2].mean():.1f} Hz in the last layer")

    spikes = sim.spikes()
    first = spikes.trials == 0
    plot.plot(spikes.times[first], ids[spikes.neurons[first]], "|", markersize=1.5)
    plot.set(title=title, ylabel="Neuron", ylim=(0, 150))

plt.xlabel("Time (s)")
plt.savefig("connectome.png")
