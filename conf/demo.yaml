# Settings of `pnp demo`.
names: []         # the lesson, as a positional argument
image: null       # your own image, instead of the sample photographs
plugins: null     # for `plug`: a Python file, or a list of them, whose registered priors are added to the lesson
prior: {}         # for `plug`: the only prior to add, as in prior=lp prior.p=0.5
out: null         # write the figures to this directory instead of opening the notebook
format: png       # the format of those figures: png, pdf or svg
overwrite: false  # true replaces existing figures
port: null        # the notebook's port on 127.0.0.1; by default a free one
browser: true     # open the lesson in your browser
