"""How a vehicle moves: its state, and the physics fitted to the logs.

Nothing here is in metres. Lengths are in the unit of the position features, and every size comes from the logs.
"""
