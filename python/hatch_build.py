"""Builds the program spl from the checkout around this folder, and puts it in the wheel."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The program is static, so a wheel runs on any Linux, and under any Python 3.
PLATFORMS = {
    "linux/amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}


class BundleProgram(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        module = Path(self.root).parent
        if shutil.which("go") is None:
            raise RuntimeError("building selfpaced needs Go (https://go.dev/dl); a finished wheel does not")
        if not (module / "go.mod").exists():
            raise RuntimeError(f"{self.root} must lie in a checkout of spl, as it builds the program from there")
        system, machine = subprocess.check_output(["go", "env", "GOOS", "GOARCH"], text=True).split()
        name = "spl.exe" if system == "windows" else "spl"
        self.scratch = tempfile.TemporaryDirectory()
        folder = Path(self.root, "src", "selfpaced") if version == "editable" else Path(self.scratch.name)
        command = ["go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", str(folder / name), "./cmd/spl"]
        subprocess.run(command, cwd=module, env={**os.environ, "CGO_ENABLED": "0"}, check=True)
        if version != "editable":
            build_data["force_include"][str(folder / name)] = f"selfpaced/{name}"
        build_data["extra_metadata"][str(module / "LICENSE")] = "LICENSE"
        build_data["pure_python"] = False
        if platform := PLATFORMS.get(f"{system}/{machine}"):
            build_data["tag"] = f"py3-none-{platform}"
        else:
            build_data["infer_tag"] = True
