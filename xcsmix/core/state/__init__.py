"""A model as Python holds it: which parts it has, and making, copying and enlarging them."""
