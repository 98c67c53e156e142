# Settings of `pnp list`.
plugins: null   # Python files whose registered components are listed with the built-in ones
