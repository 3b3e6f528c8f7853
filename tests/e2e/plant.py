"""Simulated pumps, and their readings as lines."""

import numpy as np
from scipy.signal import lfilter

START = 1_798_761_600  # 2027-01-01
HOUR, DAY = 3600, 86400
READINGS = "rpm", "flow", "temp", "power"


def wander(chance, count, steps):
    """Of deviation 1, and correlated over so many steps."""
    keep = np.exp(-1 / steps)
    shocks = chance.normal(size=count) * np.sqrt(1 - keep**2)
    return lfilter([1], [1, -keep], shocks, zi=[keep * chance.normal()])[0]


class Pump:
    """Demand follows the day and the week, and the inlet's temperature the season too. Power has
    noise, and a slow influence that no sensor shows. The lab measures viscosity."""

    def __init__(self, number, days, period=60, noise=0.015, hidden=0.007):
        chance = np.random.default_rng(number)
        self.name, self.seconds = number, np.arange(0, days * DAY, period)
        count, day = len(self.seconds), self.seconds / DAY

        def slow(hours):
            return wander(chance, count, hours * HOUR / period)

        def rough(size):
            return chance.normal(0, size, count)

        demand = np.sin(2 * np.pi * (day + chance.random())) + slow(3) - 0.8 * (day % 7 >= 5)
        self.rpm = 1400 + 110 * demand
        self.flow = self.rpm / 20 * (1 + 0.06 * slow(2))
        self.temp = (
            40 + 4 * slow(4) + 2 * np.sin(2 * np.pi * day) - 8 * np.cos(2 * np.pi * day / 365)
        )
        thickness = np.exp((40 - self.temp) / 25)
        self.viscosity = 3 * thickness + 0.5 * np.tanh((self.flow - 70) / 6) + rough(0.2)
        load = (self.rpm / 1400) ** 2 * (0.6 + self.flow / 175) * (1 + 0.05 * thickness)
        self.power = chance.uniform(20, 40) * load * (1 + hidden * slow(6) + rough(noise))

    def after(self, days):
        return self.seconds >= days * DAY

    def stop(self, start, end):
        standing = self.after(start) & ~self.after(end)
        self.rpm[standing] = self.flow[standing] = self.power[standing] = 0

    def lines(self, start=0, end=np.inf):
        """(second, line) pairs."""
        chosen = self.after(start) & ~self.after(end)
        columns = [getattr(self, name)[chosen].tolist() for name in ("seconds", *READINGS)]
        form = f"pump,device={self.name} rpm=%.1f,flow=%.2f,temp=%.2f,power=%.3f %d000000000\n"
        return [(t, form % (*values, START + t)) for t, *values in zip(*columns)]

    def lab_lines(self, delay=5 * HOUR, on_arrival=False):
        """A sample every four hours, at the second when its result is sent."""
        sampled = self.seconds % (4 * HOUR) == self.name % 4 * HOUR
        form = f"lab,device={self.name} viscosity=%.3f %d000000000\n"
        return [
            (t + delay, form % (y, START + t + delay * on_arrival))
            for t, y in zip(self.seconds[sampled].tolist(), self.viscosity[sampled])
            if t + delay < self.seconds[-1]
        ]


def in_order(*timed_lines):
    return "".join(line for _, line in sorted(sum(timed_lines, []), key=lambda pair: pair[0]))
