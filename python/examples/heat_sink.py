"""How hot a chip of 5 W gets under a heat sink, for several materials. Writes heat_sink.png."""

import matplotlib.pyplot as plt

import tandem

temperatures = {}
for material in ("copper", "aluminium", "brass", "steel", "stainless"):
    sim = tandem.Scene("heat-sink", material=material, convection=20, steady=True).build()
    sim.run()
    temperatures[material] = sim.metrics["under_chip"]
    print(f"{material}: {temperatures[material]:.1f} C")

plt.bar_label(plt.bar(list(temperatures), list(temperatures.values())), fmt="%.1f")
plt.ylabel("Temperature under the chip (°C)")
plt.savefig("heat_sink.png")
