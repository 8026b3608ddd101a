"""What a user would run today instead, each returning the same arrays as outputs.py."""
