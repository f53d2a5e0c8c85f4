import pytest

from vcpe import addresses
from vcpe.spec.functions import Firewall, Nat, Shaper
from vcpe.vnfs.table import VNFS


@pytest.mark.parametrize(
    ("function", "work"),
    [
        (Firewall(), "nft --file"),
        (Nat(), "nft --file"),
        (Shaper(upstream_bps=10**6, downstream_bps=10**6), "tc -batch"),
    ],
    ids=["firewall", "nat", "shaper"],
)
def test_a_linux_function_forwards_only_once_its_work_is_set_up(function, work):
    (own,) = addresses.routers(1, ipv6=False)
    script = VNFS[function.kind].script(function, own)
    assert script.index(work) < script.index("ip_forward")
