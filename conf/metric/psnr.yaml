_target_: pnp.metrics.measures.psnr
title: PSNR
unit: dB
decimals: 2
lower_is_better: false
