"""The variables that a user may set, with the manual's words for each."""

SWITCHES = {
    "campaign_resume": "Run only the trials that the folder lacks. Default: `false`.",
    "report_strict": "Fail if any gate is undecided, as `--strict` does. Default: `false`.",
    "audit_ignore_failure": "Go on where an audit fails. The report says so. Default: `false`.",
    "preflight_any_distribution": "Go on where the distribution is not Debian 12 or 13. Default: `false`.",
}
TEXTS = {
    "campaign_file": "A campaign's name or path. In an inventory it is also `vcpe run`'s default. Default: `quick`.",
    "campaign_output": "The folder of the run or the search. Default: a new one in `reports`.",
    "campaign_accepted": "The run that [`max_slowdown` gates](gates.md#the-accepted-run) refer to.",
    "campaign_label": "Your own line of text for the run, which reports and trends show.",
    "campaign_budget": "[The longest that `tune.yml` may take](tune.md#budget-and-resuming).",
    "report_folder": "The run that `report.yml` reports on. Default: the campaign's.",
    "snapshot_output": "The folder that `snapshot.yml` saves into. Default: `reports/snapshots`.",
}
OF_RUN = TEXTS | SWITCHES
OF_HOST = {
    "lab_local": "The host is [this machine](local-lab.md) or a container on it, and is not tuned. Default: `false`.",
    "lab_profile": "The profile that `site.yml` leaves the host in: a shipped name, or a mapping such as "
    "`{base: tuned, mitigations_off: true}`, which may have a `name`. Default: `baseline` in `compute`, else `tuned`.",
    "lab_topology": "The chain that `site.yml` leaves running. Default: `single`.",
    "lab_runtime": "Where VNFs run: `namespace`, [`qemu`](guests.md) or [`openstack`](openstack.md). "
    "Default: `namespace`.",
    "lab_ports": 'A node\'s cabled ports, by name or PCI address: `{lan: ens1f0, wan: "0000:81:00.1"}`.',
    "lab_tester_ports": "On a node: the tester's ports that are cabled to it. In a local lab, change one to put a "
    "device of your own in the path. Default: `{lan: lan0, wan: wan0}` in a local lab.",
    "lab_floor_ports": "On the tester's host: two spare ports that you have cabled to each other, as "
    "`{lan: ens3f0, wan: ens3f1}`. [The floor](metrics.md#the-floor) is then measured over them.",
    "lab_tester_backend": "On the tester's host: [how the tester drives its ports](programs.md#back-ends), "
    "`af_packet` or `dpdk`. Default: `af_packet`.",
    "lab_cpus": "[Your own CPU sets](cpu-plan.md#your-own-sets).",
    "lab_nic_node": "The NUMA node to plan on. Default: that of the ports.",
    "lab_reboot_ok": "The host may be rebooted. Default: `false`.",
}
OF_CLOUD = {
    "lab_networks": "The node's [physnets, VLANs or networks](openstack.md#networks). Default: flat ones in our cloud.",
    "lab_router": "[An image, a template or a flavor of your own](own-router.md). Default: our images.",
    "lab_cloud": "An entry of `clouds.yaml`. The node is then in that [existing cloud](existing-cloud.md).",
    "lab_cloud_host": "The node's name in Nova. Default: its name in the inventory.",
    "lab_ssh": "A node of an existing cloud may be read over SSH. Default: `true`.",
    "lab_heavy_load_ok": "A campaign may send [a heavy load](existing-cloud.md#load) to a node of an existing cloud. "
    "Default: `false`.",
    "lab_address": "The IPv4 address at which the other hosts reach this one. The controller's services listen on it. "
    "Default: `ansible_host`, or the host's name.",
    "lab_public_address": "On the controller: where the control machine reaches its services, if through a forwarder. "
    "Default: `lab_address`.",
    "lab_secrets_dir": "Where the control machine keeps [our cloud's passwords](openstack.md#passwords). "
    "Default: `~/.local/state/vcpe/ADDRESS`.",
}
NAMES = (*OF_HOST, *OF_CLOUD, *OF_RUN)
