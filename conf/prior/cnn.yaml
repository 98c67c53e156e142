# A U-Net that removes Gaussian noise of a given standard deviation.
_target_: priors.cnn.prior.CNNPrior
method: cnn         # as in tv
weights: null       # as in gaussian
ensemble: false     # true averages over the eight flips and rotations, which takes eight times as long
bfloat16: true      # the shipped networks run in bfloat16 on images from 144x144 pixels, where the hardware is faster
                    # in it. false keeps float32
winograd: true      # in float32 on a CPU, compiled Winograd convolutions take half the time and differ only in
                    # rounding. false uses torch's convolutions
# colour: opponent  # opponent passes color images to the color network, and channels denoises red, green and blue
                    # separately as grayscale images
rehearse: true      # allows the method cnn to use the prior cnn_iterate for the tasks that its method file names, if
                    # the weights contain that network. false always uses the plain denoiser
