"""All that is particular to numba. No part of the algorithm is here."""
