"""A repository beside the log, in a network that reaches nothing else."""

import pytest

from harness import network
from harness.workspace import Workspace


def pytest_configure(config: pytest.Config) -> None:
    if not network.isolate():
        warning = pytest.PytestWarning("this system gives no private network namespace")
        config.issue_config_time_warning(warning, stacklevel=2)


@pytest.fixture
def project(work: Workspace) -> Workspace:
    temporary = work.folder.parent / "tmp"
    temporary.mkdir()
    work.env |= {"GIT_CONFIG_NOSYSTEM": "1", "TMPDIR": str(temporary)}
    # A login shell, which Codex uses, starts with the system's PATH.
    (work.home / ".profile").write_text(f"export PATH='{work.env['PATH']}'\n")
    (work.folder / "issue.md").write_text("CANARY_ISSUE Raise the limit.\n")
    (work.folder / "sub").mkdir()
    script = """git init -qb main; git config user.name Test; git config user.email test@example.com
        echo .peaklog >.git/info/exclude; git add issue.md; git commit -qm Start"""
    work.run("sh", "-ec", script)
    return work
