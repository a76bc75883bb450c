"""What a model keeps of the stream: its latest rows, and the scales of its columns."""
