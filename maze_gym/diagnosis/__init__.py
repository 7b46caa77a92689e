"""Name the bug in someone else's learner, from the actions that it takes on tiny problems."""
