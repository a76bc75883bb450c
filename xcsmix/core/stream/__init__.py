"""What the model keeps of the stream, and what it notices in it."""
