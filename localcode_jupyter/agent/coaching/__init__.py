"""Help for a model with no tool syntax, which is a small one as a rule: tips, and checks of its replies."""
