"""Reading a snapshot as people hand it over."""

import gzip
import json
import random
import shutil
import tarfile

import pytest

from support import ROOT
from support import sosreports as sos
from support.cli import call, output
from vcpe.audit.snapshots import archive
from vcpe.audit.snapshots.reading import audit_snapshot
from vcpe.errors import InputError

OURS = ROOT / "tests/fixtures/snapshots"
FAULTY = sos.edited((sos.QUEUES, "40 %", "70 %"))


def entry(name, kind=tarfile.REGTYPE, **fields):
    made = tarfile.TarInfo(name)
    made.type = kind
    for field, value in fields.items():
        setattr(made, field, value)
    return made


def test_a_folder_and_every_kind_of_archive_give_one_audit_and_advice_exits_with_0(tmp_path):
    folder = sos.write_folder(tmp_path / "unpacked/sosreport", FAULTY)
    roots = {"a.tar.xz": "sosreport/", "b.tgz": "./", "c.tar": "", "d.tar.bz2": "case/sosreport/"}
    paths = [folder, folder.parent, *(sos.write_archive(tmp_path / name, FAULTY, root) for name, root in roots.items())]
    first, *others = (output("audit", path, "--json") for path in paths)

    (audit,) = json.loads(first)
    assert (audit["node"], audit["advice"][0]["rule"], others) == ("compute-7", "pmd_load", [first] * 5)
    assert sos.SECRET not in first + output("audit", folder)


def test_windows_line_ends_change_nothing(tmp_path):
    saved = {path: text.replace("\n", "\r\n") for path, text in FAULTY.items()}
    assert audit_snapshot(sos.write_archive(tmp_path / "a.tar", saved)) == audit_snapshot(
        sos.write_archive(tmp_path / "b.tar", FAULTY)
    )


def test_a_must_gather_has_only_the_boot_the_cpus_and_the_interrupts(tmp_path):
    files = {f"{sos.CPU}/cpu{cpu}/topology/thread_siblings_list": f"{cpu % 2},{cpu % 2 + 2}" for cpu in range(4)}
    files[sos.CMDLINE] = "BOOT_IMAGE=/ostree/vmlinuz-5.14.0-1.el9.x86_64+rt isolcpus=managed_irq,1-3 nohz_full=1-3"
    (audit,) = audit_snapshot(sos.write_archive(tmp_path / "sysinfo.tgz", files, ""))
    found = {knob.name: knob.found for knob in audit.knobs}

    assert (audit.node, audit.host.realtime, audit.host.release, audit.host.isolated_cpus) == ("sysinfo", True, "9", ())
    assert (found["datapath"], found["isolation"]) == ("unknown", "partly (isolcpus 1-3 without domain, nohz_full 1-3)")
    assert [piece.rule for piece in audit.advice] == ["split_cores"]


def test_no_link_is_followed_and_nothing_is_unpacked(tmp_path):
    outside = sos.write_folder(tmp_path / "outside", {"hostname": "leaked", "host/hostname": "leaked"})
    files = sos.edited(("sos_commands/host/hostname", None))
    folder = sos.write_folder(tmp_path / "report", files)
    (folder / "etc/hostname").symlink_to(outside / "hostname")
    (folder / "sos_commands/host").symlink_to(outside / "host")
    links = [entry("report/etc/hostname", tarfile.SYMTYPE, linkname=f"{outside}/hostname"), entry("../escaped")]
    packed = sos.write_archive(tmp_path / "a.tgz", files, "report/", links)
    before = set(tmp_path.parent.rglob("escaped"))

    assert [audit_snapshot(path)[0].node for path in (folder, packed)] == ["report", "report"]
    assert set(tmp_path.parent.rglob("escaped")) == before


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        (entry("var/log/big", size=archive.UNPACKED_BYTES_MAX + 1), "holds more than 16 GiB"),
        (entry("proc/cmdline", size=archive.READ_BYTES_MAX + 1), "more than 256 MiB"),
        (entry("header", tarfile.XHDTYPE, size=1 << 30), "not a whole tar archive"),
    ],
)
def test_what_is_too_large_is_refused_by_its_header(tmp_path, header, cause):
    (path := tmp_path / "big.tgz").write_bytes(gzip.compress(header.tobuf(tarfile.GNU_FORMAT)))
    with pytest.raises(InputError, match=cause):
        audit_snapshot(path)


def test_an_archive_that_is_too_large_is_not_opened(tmp_path):
    with (path := tmp_path / "big.tar").open("wb") as file:
        file.truncate(archive.ARCHIVE_BYTES_MAX + 1)
    with pytest.raises(InputError, match="larger than 2 GiB"):
        audit_snapshot(path)


def test_what_is_no_snapshot_is_refused_with_its_place_and_a_fix(tmp_path):
    whole = sos.write_archive(tmp_path / "whole.tar.xz", FAULTY).read_bytes()
    (tmp_path / "cut.tar.xz").write_bytes(whole[: len(whole) // 2])
    sos.write_folder(tmp_path, {"text": "hello", "later.snapshot.json": '{"format": 2}', "empty/x": ""})
    causes = {
        "cut.tar.xz": "not a whole tar archive",
        "text": "not a whole tar archive",
        "later.snapshot.json": "upgrade",
        "empty": "has neither",
        "local": "An inventory goes after -i",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=f"{name}: .*{cause}"):
            audit_snapshot(tmp_path / name)
    assert call("audit", tmp_path, "-i", "local").returncode == 2


def test_a_strangers_text_steers_no_terminal(tmp_path):
    files = sos.edited(("sos_commands/host/hostname", "\x1b[2J[red]"), ("etc/os-release", "Red Hat", "\x1b]0;"))
    shown = output("audit", sos.write_folder(tmp_path, files))
    assert ("\x1b" in shown, "?[2J[red], as" in shown) == (False, True)


def test_a_damaged_file_gives_an_audit_or_a_refusal(tmp_path):
    chance, outcomes = random.Random(1), set()
    for path, text in sos.TUNED_NODE.items():
        for _ in range(6):
            at, scrap = chance.randrange(len(text)), chance.choice(["", "-", "99999999999", "\n", "x=", "\0"])
            damaged = text[:at] + scrap + text[at + chance.choice([0, 1, 5, 1000]) :]
            try:
                outcomes.add(len(audit_snapshot(sos.write_archive(tmp_path / "a.tar", sos.edited((path, damaged))))))
            except InputError:
                outcomes.add("refused")
    assert outcomes == {1, "refused"}


def test_a_stored_snapshot_of_ours_opens_as_a_file_a_folder_and_an_archive(tmp_path):
    packed = shutil.make_archive(tmp_path / "ours", "gztar", OURS.parent, OURS.name)
    (first,), *others = (audit_snapshot(it) for it in (OURS / "server.snapshot.json", OURS, tmp_path / packed))
    assert (first.node, first.datapath, first.intent.isolated_cpus) == ("server", "dpdk", (2, 3, 4, 5))
    assert others == [[first]] * 2


def test_debians_dpdk_build_of_the_switch_is_known_by_its_own_name(tmp_path):
    renamed = sos.edited(("proc/100/status", "ovs-vswitchd", "ovs-vswitchd-dp"))
    found, usual = (
        audit_snapshot(sos.write_folder(tmp_path / name, it)) for name, it in (("a", renamed), ("b", sos.TUNED_NODE))
    )
    assert found == usual


def test_a_switch_whose_process_is_not_listed_leaves_its_hugepages_unknown(tmp_path):
    files = sos.edited(("proc/100/status", "ovs-vswitchd", "other"))
    (audit,) = audit_snapshot(sos.write_folder(tmp_path, files))
    assert {knob.name: knob.state for knob in audit.knobs}["hugepages"] == "unknown"
