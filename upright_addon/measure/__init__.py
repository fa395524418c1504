"""From raw geometry to a bounded stand-in, its hull and its face-ID views."""
