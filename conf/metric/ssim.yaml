_target_: pnp.metrics.measures.ssim
title: SSIM
decimals: 3
lower_is_better: false
