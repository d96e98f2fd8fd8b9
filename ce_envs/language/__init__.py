"""Language models as agents: prompts go out, and moves are read from the replies."""
