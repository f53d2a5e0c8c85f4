"""Comparing JSON trees to which fields may be added."""

import pytest


def leaves(tree, path=()):
    """Each value by its path, so that a later release may add fields. It may not add to a list."""
    if not isinstance(tree, dict | list):
        return {path: tree}
    members = tree.items() if isinstance(tree, dict) else [("length", len(tree)), *enumerate(tree)]
    return {key: leaf for name, member in members for key, leaf in leaves(member, (*path, name)).items()}


def assert_keeps(later, earlier, but=frozenset()):
    old, new = {path: leaf for path, leaf in leaves(earlier).items() if but.isdisjoint(path)}, leaves(later)
    assert len(old) > 1
    assert {path: new.get(path, "gone") for path in old} == pytest.approx(old)
