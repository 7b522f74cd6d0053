"""All that runs each tick, and no more: trained pilots as plain arrays, and how they choose their controls."""
