# Gamma-distributed multiplicative noise, as in the intensity of radar, ultrasound or OCT.
_target_: pnp.noise.speckle.Speckle
looks: 4  # the equivalent number of looks, which is the squared mean over the variance
