# Settings of `pnp report`.
names: []         # the run directories, given as positional arguments
methods: null     # the methods to show, in order and with optional labels: [TV=tv,Ours=cnn]. By default all
metrics: null     # the metrics to show, by default those of the runs. A new one is computed from the stored floats
figure: {}        # the settings of the figures, as in `pnp compare`; by default those of the first run
plugins: null     # Python files that register metrics
out: null         # the output directory, by default runs/report-HASH
overwrite: false  # true replaces the tables, the figures and the report in out
