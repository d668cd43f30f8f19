"""How a conversation becomes tokens, and tokens a reply, for each family of models."""
