_target_: pnp.metrics.measures.mae
title: MAE
lower_is_better: true
