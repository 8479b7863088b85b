"""The force of a breaking wave on a pier, for three widths of the pier. Writes pier.png."""

import matplotlib.pyplot as plt
import numpy as np

import tandem

for width in (0.08, 0.12, 0.16):
    layout = {
        "water": [{"min": [0, 0, 0], "max": [0.4, 0.3, 0.61]}],
        "obstacles": [{"name": "pier", "shape": "box", "position": [0.96, 0, 0.31], "size": [width, 0.75, width]}],
    }
    # A spacing of 2 cm takes seconds on a laptop. Halve it to see whether the answer stays.
    scene = tandem.Scene("water", tank_length=1.6, tank_width=0.61, tank_height=0.75, spacing=0.02, layout=layout)
    sim = scene.build()
    sim.run(until=0.6)

    # The impact's spikes depend on the spacing, so the force is averaged over 30 ms.
    series = sim.series()
    times = np.arange(0, 0.6, 0.001)
    force = np.convolve(np.interp(times, series["time"], series["pier_fx"]), np.full(30, 1 / 30), "same")
    print(f"{100 * width:.0f} cm: at most {force.max():.1f} N, on {sim.backend}")
    plt.plot(times[:-15], force[:-15], label=f"{100 * width:.0f} cm wide")

plt.xlabel("Time (s)")
plt.ylabel("Force along the tank (N)")
plt.legend()
plt.savefig("pier.png")
