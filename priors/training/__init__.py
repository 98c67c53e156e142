"""Shared by the learned priors: weights files, crop sampling, augmentation, CUDA graphs and the trainer contract."""
