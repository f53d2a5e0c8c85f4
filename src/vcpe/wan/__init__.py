"""The WAN behind the CPE: a graph of routers that switch labels and queue by class."""
