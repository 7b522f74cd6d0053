"""Learning from rewards, in any game: a Q table or a Q network, and the trainer that runs them."""
