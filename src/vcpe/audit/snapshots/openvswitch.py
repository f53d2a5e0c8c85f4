"""Open vSwitch, from what its tools printed into a sosreport."""

import fnmatch
import re

from vcpe.audit.snapshots.archive import Files
from vcpe.audit.switch import Switch, read_port, read_switch

_FOLDER = "sos_commands/openvswitch"
_OUTPUTS = {
    "show": "ovs-vsctl*_show",
    "bridges": "ovs-vsctl*_list_?ridge*",
    "interfaces": "ovs-vsctl*_list_?nterface",
    "root": "ovs-vsctl*_list_Open_vSwitch",
    "queues": "ovs-appctl_dpif-netdev.pmd-rxq-show",
    "perf": "ovs-appctl_dpif-netdev.pmd-perf-show",
    "stats": "ovs-appctl_dpif-netdev.pmd-stats-show",
}
PATTERNS = tuple(f"{_FOLDER}/{name.replace('?', '*')}" for name in _OUTPUTS.values())
_BRIDGES_OWN_PORT = 65534


def _output(files: Files, name: str) -> str:
    return "\n".join(files[path] for path in fnmatch.filter(files, f"{_FOLDER}/{_OUTPUTS[name]}"))


def _rows(listing: str) -> dict[str, dict[str, str]]:
    """Those of `ovs-vsctl list`, by their names."""
    rows = (dict(re.findall(r'(?m)^(\w+) *: "?(.*?)"?\r?$', row)) for row in re.split(r"(?m)^(?=_uuid)", listing))
    return {row.get("name", ""): row for row in rows if row}


def _map(cell: str) -> dict[str, str]:
    return {key: quoted or bare for key, quoted, bare in re.findall(r'([\w-]+)=(?:"([^"]*)"|([^,}]*))', cell)}


def _as_dpif_show(show: str, bridges: dict[str, dict[str, str]]) -> str:
    """sos does not run dpif/show, so its lines are made from the database. A port with an error is in no datapath."""
    lines = []
    for bridge, section in re.findall(r'(?ms)^ +Bridge "?([^"\s]+)"?(.*?)(?=^ +Bridge |\Z)', show):
        is_netdev = "datapath_type: netdev" in section or bridges.get(bridge, {}).get("datapath_type") == "netdev"
        lines.append("netdev@ovs-netdev:" if is_netdev else "system@ovs-system:")
        for name, details in re.findall(r'(?m)^ +Interface "?([^"\s]+)"?\s*?$((?:\n {16}.*)*)', section):
            kind = (re.findall(r'type: "?([\w-]+)', details) or ["system"])[0]
            shown = "tap" if is_netdev and kind == "internal" else kind
            queues = _map(details).get("n_rxq", "1")
            number = _BRIDGES_OWN_PORT if name == bridge else 1
            lines += [f"  {name} {number}/1: ({shown}: n_rxq={queues})"] * (" error: " not in details)
    return "\n".join(lines)


def read_sos_switch(files: Files, pid: int) -> Switch | None:
    """None, where its tools gave no answer."""
    if "Bridge " not in (show := _output(files, "show")):
        return None
    ports = {
        name: read_port(_map(row.get("status", "")), _map(row.get("other_config", "")), {})
        for name, row in _rows(_output(files, "interfaces")).items()
    }
    root = _rows(_output(files, "root")).get("", {})
    versions = {"Open vSwitch": root.get("ovs_version", ""), "DPDK": root.get("dpdk_version", "").rpartition(" ")[2]}
    perf = _output(files, "perf")
    return read_switch(
        Switch(pid, False, None, ports, versions={name: it for name, it in versions.items() if it[:1].isdigit()}),
        dpif_show=_as_dpif_show(show, _rows(_output(files, "bridges"))),
        rxq_show=_output(files, "queues") or None,
        perf_show=(perf if "pmd thread" in perf else _output(files, "stats")) or None,
        log="",
    )
