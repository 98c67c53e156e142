# The U-Net of cnn, trained on ADMM's iterates and conditioned on the previous iteration.
_target_: priors.cnn.iterate_prior.IterateCNNPrior
method: cnn_plain   # as in tv
weights: null       # as in gaussian. The file must have been trained with train.rehearsal above 0
ensemble: false     # as in cnn
bfloat16: true      # as in cnn
winograd: true      # as in cnn
# colour: opponent  # as in cnn
# rehearse: true    # false marks every problem as unsupported, so that a method uses its plain prior
