import psutil
import pytest

from corpusmill.workflow.memory import available_mb


def machine(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def v2(folder, limit):
    return {
        f"sys/fs/cgroup/{folder}/memory.max": f"{limit}\n",
        f"sys/fs/cgroup/{folder}/memory.current": "60000000\n",
        f"sys/fs/cgroup/{folder}/memory.stat": "anon 20000000\nactive_file 10000000\ninactive_file 30000000\n",
    }


def test_a_parent_groups_limit_binds_and_cached_files_are_free(tmp_path):
    root = machine(tmp_path, {"proc/self/cgroup": "0::/a/b\n"} | v2("a", 100_000_000) | v2("a/b", "max"))
    assert available_mb(root) == 80


def test_a_version_1_container(tmp_path):
    files = {
        "proc/self/cgroup": "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": "100000000\n",
        "sys/fs/cgroup/memory/memory.usage_in_bytes": "50000000\n",
        "sys/fs/cgroup/memory/memory.stat": "total_cache 20000000\n",
    }
    assert available_mb(machine(tmp_path, files)) == 70


def test_without_limits_the_machine_decides(tmp_path, monkeypatch):
    memory = psutil.virtual_memory()._replace(available=7_000_000_000)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    assert available_mb(tmp_path) == pytest.approx(7000)
