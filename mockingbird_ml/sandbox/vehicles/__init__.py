"""Things to fly, drive and sail. Each has its physics, its controls, and the way that a practised player works them."""
