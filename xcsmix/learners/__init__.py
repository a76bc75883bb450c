"""Private: what the learners share. Each checks, locks, encodes, calls its engine and decodes."""
