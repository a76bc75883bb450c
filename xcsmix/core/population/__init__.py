"""The rules' slots, their statistics, and deletion."""
