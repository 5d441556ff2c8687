"""A seeded generator of simulations, and of harmless and bad commits to them, for testing budgets."""
