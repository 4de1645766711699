"""Rules for arithmetic, activations, reductions, losses, matrices, spectra, quantisation and optimisers."""
