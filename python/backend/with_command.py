"""The build backend: maturin, after the `peaklog` command has been built and put among the wheel's scripts.

maturin builds either a module or a command, and the wheel has both. The command is the native program
itself, so a hook that is started through it does not wait for an interpreter.

    pip wheel ./python                               a release build
    pip wheel ./python --config-settings profile=dev a quicker, unoptimised one
"""

from __future__ import annotations

import json
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin

PROJECT = Path(__file__).resolve().parent.parent
DATA = PROJECT / "wheel-data"

get_requires_for_build_wheel = maturin.get_requires_for_build_wheel


def build_wheel(
    wheel_directory: str,
    config_settings: Mapping[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    """Builds the wheel, and returns its name. The setting `build-args` is passed on to maturin."""
    settings = dict(config_settings or {})
    profile = settings.pop("profile", "release")
    settings["maturin.build-args"] = ["--profile", profile, *maturin.get_maturin_pep517_args(settings)]
    command = _build_command(profile)
    (DATA / "scripts").mkdir(parents=True, exist_ok=True)
    try:
        shutil.copy(command, DATA / "scripts")
        return str(maturin.build_wheel(wheel_directory, settings, metadata_directory))
    finally:
        shutil.rmtree(DATA)


def _build_command(profile: str) -> str:
    """Builds the command as the repository's other scripts do, and returns its path."""
    if shutil.which("cargo") is None:
        raise SystemExit(
            "error: building peaklog needs Rust; install it with rustup, or install a built wheel"
        )
    arguments = ["--locked", "--workspace", "--bins", "--profile", profile]
    cargo = ["cargo", "build", *arguments, "--message-format", "json-render-diagnostics"]
    messages = subprocess.run(cargo, cwd=PROJECT, check=True, stdout=subprocess.PIPE).stdout.splitlines()
    built: list[str] = [path for line in messages if (path := json.loads(line).get("executable"))]
    return next(path for path in built if Path(path).stem == "peaklog")
