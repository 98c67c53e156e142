# Settings of `pnp train`.
prior: {}                  # the prior to train: ride, cnn, gmm, gaussian or dictionary
estimator: null            # in place of a prior, a network that estimates the noise: noise or outliers
data: {}                   # a directory of images, of which every tenth is held out for validation, or a data set such
                           # as bsds_train. It takes data.crop, data.limit and data.colour
train: {}                  # overrides of the prior's recipe in conf/train/, such as train.steps=2000
# train.preset:            # a YAML file of such overrides, or for cnn one of conf/train/presets/: large, grayscale or
                           # color, which are sized for a GPU
# train.steps:             # the number of updates: gradient steps, EM iterations or K-SVD iterations
# train.checkpoint_every:  # the number of steps from one validation and checkpoint to the next
# train.batch_pixels:      # the number of pixels in one step's batch
# train.learning_rate:     # the peak learning rate. It rises over the first 1% of the steps, and decays linearly to zero
# train.start:             # cnn and ride: the initial weights, which are a file or shipped. The recipe's `adapting`
                           # overrides then apply
# train.model.widths:      # cnn: the number of features at each resolution of the U-Net, finest first
# train.model.hidden:      # cnn: the number of features inside a residual block, at each resolution
# train.model.blocks:      # cnn: the number of residual blocks per resolution, in the encoder and again in the decoder
# train.model.channels:    # cnn: 1 for grayscale or 3 for color. It follows the images
# train.weight_decay:      # cnn: the decoupled weight decay of the inner convolutions
# train.sigma_255:         # cnn: 255 times sigma at each of the quantiles. Between them, log(sigma) is linear
# train.quantiles:         # cnn: the fraction of the crops whose sigma is below each value of sigma_255
# train.shrink:            # cnn: scale factors. Each image is used once at each of them
# train.drawings:          # cnn: the number of synthetic images (shapes, text, block patterns), relative to that of the
                           # rescaled images
# train.recoloured:        # cnn: the probability of color jitter for a crop
# train.darkened:          # cnn: the probability that a crop becomes an object, or point sources, on a black background
# train.intensity_jitter:  # cnn: the probability that a crop gets a random contrast and offset
# train.grayscale_fraction:  # cnn: the probability that a color network is given a crop in grayscale
# train.uneven:            # cnn: the probability that a step uses sigma maps, which vary between pixels and channels
# train.rehearsal:         # cnn: the probability that a step updates the iterate-trained network of cnn_iterate. At 0
                           # the weights have no such network, and at 1 the Gaussian denoiser is frozen
# train.rewind:            # cnn: the weight of the initial parameters in the stored iterate-trained network
# train.keep_twin:         # cnn: true copies the iterate-trained network of train.start where train.rehearsal is 0
# train.model.rehearsed:   # cnn: whether there is an iterate-trained network. It follows train.rehearsal and
                           # train.keep_twin
# train.store_float16:     # cnn: true stores the Gaussian denoiser in float16, which halves its size
out: null                  # the directory of the weights and the checkpoint, by default runs/train-PRIOR. Repeating the
                           # command resumes the run
seed: 0                    # the seed of the initial weights, the crops and the noise
device: cpu                # the training device: cpu, or a torch device such as cuda
