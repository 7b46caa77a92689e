"""Our agents' equations, for the lab. Each takes its numbers from the rule's own variables."""
