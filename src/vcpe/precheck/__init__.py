"""Refusing what cannot work, before anything is changed."""
