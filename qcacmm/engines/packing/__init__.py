"""How cells and their couplings are laid out in memory for the kernels."""
