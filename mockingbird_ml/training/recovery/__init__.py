"""Teaching a vehicle's pilot to follow any line as the player would, by gradients through the fitted physics."""
