"""From the matching rules' predictions to one, and its spread."""
