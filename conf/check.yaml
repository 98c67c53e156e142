# Settings of `pnp check`. The exit status is 0 if every component passes, and 1 if any has a FAULT.
plugins: null   # Python files; every prior, operator, task, noise model and solver in them is checked
names: null     # check only these registered names, which may be built-in ones
shape: null     # [height, width] of the test images, for operators, tasks and noise models that require a certain size
