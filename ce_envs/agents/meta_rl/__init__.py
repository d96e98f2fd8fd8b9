"""`meta_rl`: a small neural network, trained on many games to learn within a match."""
