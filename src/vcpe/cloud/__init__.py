"""OpenStack: our own cloud's services, and chains of routers as Nova servers on it or on another."""
