"""Each writer renders the same results for one kind of reader."""
