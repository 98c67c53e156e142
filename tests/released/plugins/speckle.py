# ruff: noqa: I001
# speckle.py
import pnp


@pnp.register_noise("speckle", looks=16)
class Speckle(pnp.Noise):
    def __init__(self, looks):
        self.looks = looks

    def variance(self, clean):  # clean is a (batch, channel, ...) tensor of exact measurements
        return clean**2 / self.looks
