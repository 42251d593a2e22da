"""An index of recordings, searched by example."""
