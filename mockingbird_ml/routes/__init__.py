"""Where the player went: their passes joined into a graph, and their envelope of speed, turning and climb."""
