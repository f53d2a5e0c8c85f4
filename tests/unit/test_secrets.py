"""A run folder and a history are handed to others, so no secret may reach them."""

import dataclasses
import itertools
import json
import shutil
import subprocess
from datetime import UTC, datetime

import pytest

import vcpe
from support.cli import call, output
from support.hosts import facts, local, local_evidence, server, server_facts
from support.samples import campaign_file, night, shell_host
from vcpe.analysis.accepted import open_accepted
from vcpe.analysis.environment import differences
from vcpe.analysis.summary import summarise
from vcpe.audit.judge import take_audit
from vcpe.cli import runs
from vcpe.errors import LabError
from vcpe.history import folder as history
from vcpe.history.trend import find_trend
from vcpe.host import daemons
from vcpe.host.facts import read_facts
from vcpe.node.tuning import boot
from vcpe.node.tuning.knobs import combine
from vcpe.records.audit import ServerView
from vcpe.records.boot_parameters import parse_boot_parameters
from vcpe.records.run import Environment
from vcpe.redaction import own_words
from vcpe.spec.profiles import shipped_profile
from vcpe.store import recorder

SECRET = "hunter2"
LEAKS = [
    f"root=iscsi:me:{SECRET}@192.0.2.1::::iqn.2020-01.example:disk",
    f"inst.ks=https://192.0.2.1/ks?token={SECRET}",
    f"rootflags=user=me,password={SECRET}",
    f"systemd.setenv=PW={SECRET}",
    f'ds="nocloud;s=a isolcpus=7 {SECRET}"',
    f"isolcpus.{SECRET}",
    SECRET,
]
CMDLINE = f"ro isolcpus=2-5 {' '.join(LEAKS)} idle=poll,{SECRET} nosmt"
SHOWN = "isolcpus=2-5 idle=(hidden) nosmt"
REST = "The output of that night's command has the rest."


@pytest.mark.parametrize(
    ("cmdline", "kept"),
    [
        (CMDLINE, SHOWN),
        (f"hugepages={SECRET} vcpe.tuning={SECRET}", "hugepages=(hidden) vcpe.tuning=(hidden)"),
        (f'isolcpus="2 pw={SECRET}" nosmt={SECRET}', "isolcpus=(hidden) nosmt=(hidden)"),
        (f'"idle=poll {SECRET}" tsc=reliable={SECRET}', "idle=(hidden) tsc=(hidden)"),
        ('"idle=poll" clocksource="tsc"', "idle=poll clocksource=tsc"),
        ("intel-iommu=on kvm-intel.ple-gap=0 nohz-full=1-N", "intel_iommu=on kvm_intel.ple_gap=0 nohz_full=1-N"),
        ('nosmt pw="never closed isolcpus=1234', "nosmt"),
        ("nosmt\t-- isolcpus=1234", "nosmt"),
        ("isolcpus=nohz,domain,0-31:2/4 rcu_nocbs mitigations=auto,nosmt hugepagesz=1G hugepages=0:4,1:8",) * 2,
    ],
)
def test_only_parameters_that_bear_on_performance_are_kept(cmdline, kept):
    assert parse_boot_parameters(cmdline) == parse_boot_parameters(kept) == tuple(kept.split())


def booted(folder, cmdline, before=""):
    """This machine, with another kernel command line."""
    (folder / "cmdline").write_text(cmdline)
    host = shell_host(folder)

    def run(command, stdin):
        return host.run(before + command.replace("/proc/cmdline", str(folder / "cmdline")), stdin)

    return dataclasses.replace(host, run=run)


def test_an_audit_records_no_other_parameter_and_no_command_line_of_a_process(tmp_path):
    host = booted(tmp_path, CMDLINE)
    with subprocess.Popen(["sh", "-c", "read line", f"--password={SECRET}"], stdin=subprocess.PIPE):
        audit = take_audit(host, local(read_facts(host)), shipped_profile("tuned"), ())
    assert (audit.host.boot_parameters, audit.platform["boot parameters"]) == (tuple(SHOWN.split()), SHOWN)
    assert SECRET not in audit.model_dump_json()


def test_a_failure_to_read_the_facts_does_not_quote_the_command_line(tmp_path):
    (tmp_path / "lscpu").symlink_to(shutil.which("false"))
    with pytest.raises(LabError, match="cannot read the host's facts") as failure:
        read_facts(booted(tmp_path, CMDLINE, f"PATH={tmp_path}:$PATH "))
    assert SECRET not in str(failure.value)


@pytest.mark.parametrize("gigantic", [True, False])
def test_tuning_knows_its_own_boot_from_the_parameters_that_are_kept(gigantic):
    machine = server(host=server_facts(gigantic_pages=gigantic))
    every = shipped_profile("tuned").knobs.model_copy(update={"mitigations_off": True, "security_modules_off": True})
    profiles = [every, shipped_profile("tuned").knobs, shipped_profile("baseline").knobs]
    asked = [combine(knobs, machine.plan_for(knobs), machine.facts) for knobs in profiles]
    boots = [boot.marked(it.realtime, it.parameters) for it in asked]
    for running, wanted in itertools.product(boots, repeat=2):
        kept = parse_boot_parameters(" ".join([*LEAKS, *running.parameters]))
        assert kept == running.parameters
        assert boot.is_running(wanted, facts(boot_parameters=kept, realtime=wanted.realtime)) == (running is wanted)


def test_only_a_flavors_specs_that_bear_on_performance_are_recorded():
    kept = {"hw:cpu_policy": "dedicated", "hw:mem_page_size": "1GB", "hw:cpu_realtime_mask": "^0", "hw:numa_nodes": "1"}
    specs = kept | {"vendor:licence": SECRET, f"hw:{SECRET}": "1", "hw:emulator_threads_policy": SECRET}
    named = dict.fromkeys(["name", "id", "status", "host", "domain", "router", "flavor"], "r1")
    view = ServerView(**named, vcpus=1, extra_specs=specs, pinning={}, numa_nodes=(), page_kb=None, ports=())
    evidence = local_evidence()
    seen = dataclasses.replace(evidence.seen, routers=())
    (recorded,) = dataclasses.replace(evidence, seen=seen, servers=(view,)).audit().servers
    assert recorded.extra_specs == kept


def as_stored(folder, cmdline, tuned=""):
    """Gives a run the command line as a release that kept all of it did, in its trials and its summary."""
    for path in folder.glob("trials/*"):
        trial = json.loads(path.read_text())
        text = f"{cmdline} {tuned * (trial['profile'] == 'tuned')}".strip()
        trial["audit"]["host"]["boot_parameters"] = text.split()
        trial["audit"]["platform"]["boot parameters"] = text
        path.write_text(json.dumps(trial))
    stored = summarise(vcpe.load_run(folder)).plain()
    settings = {"baseline: boot parameters": cmdline, "tuned: boot parameters": f"{cmdline} {tuned}".strip()}
    stored["environment"]["settings"] |= settings
    (folder / "summary.json").write_text(json.dumps(stored))
    return folder


def test_no_output_shows_a_stored_runs_other_parameters_and_its_files_stay(tmp_path):
    gate = {"metric": "latency_mean", "max_slowdown": "20 %"}
    old = as_stored(night(tmp_path, 0, gates=gate), CMDLINE, tuned="skew_tick=1")
    record = json.loads((old / "run.json").read_text()) | {"inventory": f"lab, me:{SECRET}@192.0.2.1,"}
    (old / "run.json").write_text(json.dumps(record))
    before = {path: path.read_bytes() for path in (old / "run.json", *old.glob("trials/*"))}
    loaded = vcpe.load_run(old)
    assert (len(loaded.trials), LEAKS[0] in loaded.trials[0].audit.host.boot_parameters) == (6, True)

    other = as_stored(night(tmp_path, 1, gates=gate), f"isolcpus=3 {SECRET}")
    texts = {"report": output("report", old), "compare": output("compare", old, other)}
    texts["compare --json"] = output("compare", old, other, "--json")
    texts |= {path.name: path.read_text() for path in old.glob("*.*") if path not in before}
    campaign = loaded.record.campaign
    recorder.begin_run(tmp_path / "new", campaign, record["inventory"], open_accepted(str(old), campaign))
    texts["the next run.json"] = (tmp_path / "new/run.json").read_text()

    assert [name for name, text in texts.items() if SECRET in text] == []
    showing = {name for name, text in texts.items() if "isolcpus=2-5" in text}
    assert showing >= {"compare", "compare --json", "summary.json", "report.html", "the next run.json"}
    assert {path: path.read_bytes() for path in before} == before


def test_a_trend_of_stored_summaries_shows_only_true_changes_of_the_parameters(tmp_path):
    for day in range(6):
        cmdline = CMDLINE if day < 5 else f"isolcpus=3 {SECRET}"
        as_stored(night(tmp_path, day, tuned_us=(40 if day < 5 else 90) + day % 2), cmdline)
    texts = [output("trend", tmp_path), *((tmp_path / name).read_text() for name in ("trend.json", "trend.html"))]
    assert [(SECRET in text, "isolcpus=2-5" in text) for text in texts] == [(False, True)] * 3
    trend = find_trend(tmp_path)
    assert {(it.before, it.after) for change in trend.findings.changes for it in change.differences} == {
        (SHOWN, "isolcpus=3")
    }
    assert trend.findings.splits == ()


@pytest.mark.parametrize(
    ("stored", "recorded"),
    [
        (CMDLINE, SHOWN),
        ("ro quiet", "none"),
        ("ro nosmt a=1 / ro nosmt a=2", "nosmt"),
        ('a="x / y" nosmt / b idle=poll', "idle=poll / nosmt"),
    ],
)
def test_a_stored_environment_does_not_differ_from_a_new_one_of_the_same_host(stored, recorded):
    old, new, other = (
        Environment(campaign={}, hardware={}, versions={}, settings={"tuned: boot parameters": text})
        for text in (stored, recorded, "nopti")
    )
    assert differences(old, new) == differences(new, old) == []
    assert [(it.before, it.after) for it in differences(old, other)] == [(recorded, "nopti")]


@pytest.mark.parametrize(
    ("message", "noted"),
    [
        ("/history: 5 MB are free, and a night needs 9.",) * 2,
        (f"node: cannot start r1: bad line: key {SECRET}", f"node: cannot start r1. {REST}"),
        (f'node: "Render" failed: {SECRET} is undefined', f'node: "Render" failed. {REST}'),
        (f"hosts: Ansible cannot read this:\n3 ansible_password: {SECRET}", f"hosts: Ansible cannot read this. {REST}"),
        (
            f"node: frames do not pass:\n  r1 is ACTIVE, and its console ends:\n  set psk {SECRET}",
            f"node: frames do not pass. {REST}",
        ),
        (f"node: no http://me:{SECRET}@a/b?token={SECRET} here", "node: no http://(hidden)@a/b?(hidden) here"),
    ],
)
def test_a_note_keeps_our_own_words_and_not_what_they_quote(message, noted):
    assert own_words(message) == own_words(noted) == noted


def test_a_daemons_log_reaches_the_operator_and_not_the_history(tmp_path, monkeypatch):
    log = tmp_path / "state/daemons/r1/log"
    log.parent.mkdir(parents=True)
    log.write_text(f"unknown command: psk {SECRET}\n")
    monkeypatch.setattr(runs, "_measure", lambda *_, **__: daemons.require_alive(shell_host(log.parents[2]), ["r1"]))
    kept = tmp_path / "history"
    (kept / "nights").mkdir(parents=True)
    stored = history.Note(started=datetime.now(UTC), failure=f"node: cannot log in: {SECRET}")
    (kept / "nights/stored.json").write_text(stored.model_dump_json())

    done = call("nightly", campaign_file(tmp_path), "--history", kept, "--min-free-mb", 0)
    assert (done.returncode, SECRET in done.stderr, SECRET in done.stdout) == (3, True, False)
    assert [path.name for path in kept.rglob("*.*") if SECRET in path.read_text()] == ["stored.json"]
    assert [it["reason"] for it in json.loads((kept / "trend.json").read_text())["nights"]] == [
        f"node: cannot log in. {REST}",
        f"here: r1 is no longer running. {REST}",
    ]
