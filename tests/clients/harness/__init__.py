"""What every part of the client tests shares: a log with a node, and a scripted model."""
