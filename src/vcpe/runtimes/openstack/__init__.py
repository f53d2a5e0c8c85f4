"""OpenStack: our own cloud's services, and chains as Nova servers on it or on another."""
