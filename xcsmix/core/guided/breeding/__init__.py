"""A genetic algorithm that the window guides, and the evidence that it judges rules by."""
