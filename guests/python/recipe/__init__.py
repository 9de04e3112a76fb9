"""The stages that build the Python guest from pinned sources."""
