"""The PettingZoo, Gymnasium and vector environments, each a thin view of the engine."""
