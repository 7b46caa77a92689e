"""`maze-gym lab`: watch and steer learning in the browser."""
