"""How a model's parts are declared, and random numbers, bits and a little algebra."""
