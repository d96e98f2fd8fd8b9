"""Games without tables. Each kind keeps its data in a module here, and its arithmetic in `kernels/`."""
