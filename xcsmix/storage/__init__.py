"""Private: saved models as bytes, and the upgrade of those that earlier versions saved."""
