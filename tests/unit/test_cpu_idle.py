from support.samples import shell_host
from vcpe.host import cpu_idle, parts


def test_each_limit_is_put_back_and_one_that_is_missing_or_already_set_is_left(tmp_path):
    host, before = shell_host(tmp_path / "state"), {0: "0\n", 1: "20\n", 2: "n/a\n", 3: "0\n"}
    for cpu, value in before.items():
        (tmp_path / f"cpu{cpu}").write_text(value)

    def limits():
        return {int(path.name[3:]): path.read_text() for path in tmp_path.glob("cpu*")}

    assert cpu_idle.keep_awake(host, "chain", [0, 0, 1, 2, 9], f"{tmp_path}/cpu{{}}")
    assert limits() == before | {0: "n/a\n", 1: "n/a\n"}
    assert not cpu_idle.keep_awake(host, "chain", [0, 1], f"{tmp_path}/cpu{{}}")
    parts.clear(host)
    assert limits() == before
