"""The networks of many seeds at once, their optimiser, and the samplers that feed them."""
