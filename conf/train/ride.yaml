_target_: priors.ride.train.RideRecipe
model: {units: 64, layers: 1, cell: convex, components: 32, scales: 4, features: 32}
# model.units:       # the hidden units of each LSTM layer
# model.layers:      # the number of LSTM layers
# model.cell:        # convex forgets a convex mixture of the two neighbors; paper is the original, whose state can
                     # overflow
# model.components:  # the Gaussian experts that predict a pixel
# model.scales:      # the variances of each expert
# model.features:    # the quadratic features from which the experts are weighted
# model.knots:       # the sets of weights that make the noisy-image model. It follows train.noisy
steps: 60000
checkpoint_every: 2000
patch: [12, 14, 16, 18, 20, 24, 28, 28, 36]  # crop sizes, each used for an equal fraction of the steps
batch_pixels: 6400
learning_rate: 0.004
muon_rate: 0.012    # Muon's learning rate on the LSTM's matrices; at 0 Adam trains them. At equal time Muon gains
                    # 0.04 bit/px
weight_decay: 0.015 # Muon's weight decay. With large matrices, the score of a large image diverges
noisy: 0.5          # the fraction of the steps that train the noisy-image model, which denoises; the others train the
                    # clean-image model
# Overrides where train.start is set.
adapting: {steps: 8000, patch: [20, 28, 36], learning_rate: 0.001, muon_rate: 0.003}
