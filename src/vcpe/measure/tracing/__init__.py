"""Why a frame was late: tracing the node around the worst frames, and sharing each one's delay out among causes."""
