"""Checks, on an x86-64 Debian machine, that the node installs and answers alike on 64-bit ARM.

    python tools/check_portability.py [PHOTOS] [--model olive] [--sample 100]

First the base install is resolved from aarch64 wheels alone, for each board's Python. Then, given a
folder of photos, the project's wheel classifies them here and under qemu-aarch64 as a Pi 4's Cortex-A72.
Needs the package qemu-user. It changes nothing outside --cache, and needs no root.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from leafwatch.base.photo_paths import PHOTO_SUFFIXES

PROJECT = Path(__file__).parents[1]
# The board's system, its Python, its glibc, and what it asks for beyond the project's own needs.
SYSTEMS = [
    ("JetPack 6", "3.10", "2_35", "numpy<2"),
    ("Raspberry Pi OS 12", "3.11", "2_36", ""),
    ("Raspberry Pi OS 13", "3.13", "2_40", ""),
]
CORTEX_A72 = """\
processor\t: {}
Features\t: fp asimd evtstrm crc32 cpuid
CPU implementer\t: 0x41
CPU architecture: 8
CPU variant\t: 0x0
CPU part\t: 0xd08
CPU revision\t: 3

"""
SHOWN_PACKAGES = ("numpy==", "onnxruntime==", "opencv-python-headless==")


def run(*command: object, cwd: Path | None = None, stdin: str = "") -> str:
    result = subprocess.run(list(map(str, command)), cwd=cwd, input=stdin, capture_output=True, text=True)
    if result.returncode:
        sys.exit(
            f"{' '.join(map(str, command))[:300]} failed ({result.returncode}):\n{result.stderr[-3000:]}"
        )
    return result.stdout


def fetch_uv(cache: Path) -> list[object]:
    """Unlike pip, uv reads environment markers for the target and not for this machine."""
    uv = cache / "uv" / "bin" / "uv"
    if not uv.exists():
        run(sys.executable, "-m", "pip", "install", "--target", cache / "uv", "uv")
    return [uv, "--cache-dir", cache / "wheels"]


def resolve(uv: list[object], python: str, glibc: str, extra: str) -> list[str]:
    target = ["--python-version", python, "--python-platform", f"aarch64-manylinux_{glibc}"]
    plain = ["--no-header", "--no-annotate", "--only-binary", ":all:"]
    return run(*uv, "pip", "compile", PROJECT / "pyproject.toml", "-", *target, *plain, stdin=extra).split()


def fetch_arm_python(cache: Path) -> Path:
    """Unpacks Debian's arm64 Python, with an apt state of its own. Returns the root folder."""
    root, apt = cache / "arm64", cache / "apt"
    if not root.exists():
        for folder in ("lists", "archives"):
            (apt / folder / "partial").mkdir(parents=True, exist_ok=True)
        (apt / "status").touch()
        (apt / "options").write_text(
            'APT::Architecture "arm64"; #clear APT::Architectures;\nAPT::Architectures { "arm64"; };\n'
            f'Dir::State "{apt}"; Dir::State::status "{apt}/status"; Dir::Cache "{apt}";\n'
            "#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n"
        )
        apt_get = ["apt-get", "--config-file", apt / "options", "--yes", "--no-install-recommends"]
        run(*apt_get, "update")
        run(*apt_get, "install", "--download-only", "python3", "libstdc++6")
        for package in (apt / "archives").glob("*.deb"):
            run("dpkg-deb", "--extract", package, apt / "unpacked")
        if not (apt / "unpacked" / "lib").exists():
            (apt / "unpacked" / "lib").symlink_to("usr/lib")
        (apt / "unpacked").rename(root)
    # qemu would show this machine's x86 file, on which ONNX Runtime's processor detection crashes.
    (root / "proc").mkdir(exist_ok=True)
    (root / "proc" / "cpuinfo").write_text("".join(map(CORTEX_A72.format, range(os.cpu_count() or 1))))
    return root


def install(uv: list[object], wheel: Path, python: str, machine: str, site: Path) -> None:
    target = ["--python-version", python, "--python-platform", f"{machine}-manylinux_2_36"]
    run(*uv, "pip", "install", wheel, "--target", site, *target, "--only-binary", ":all:")


def classify(python: list[object], site: Path, model: str, photos: list[Path]) -> dict[str, dict]:
    # -S and the working folder leave only the packages in `site` to import.
    lines = run(*python, "-S", "-m", "leafwatch", "classify", "--model", model, "--json", *photos, cwd=site)
    return {verdict["file"]: verdict for verdict in map(json.loads, lines.splitlines())}


def compare(uv: list[object], cache: Path, model: str, photos: list[Path]) -> bool:
    root = fetch_arm_python(cache)
    arm_python = ["qemu-aarch64", "-cpu", "cortex-a72", "-L", root, root / "usr/bin/python3"]
    ask = "import platform as p; print(p.machine(), *p.python_version_tuple()[:2])"
    machine, major, minor = run(*arm_python, "-S", "-c", ask).split()
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        here, there = Path(scratch, "x86_64"), Path(scratch, machine)
        run(*uv, "build", "--wheel", "--out-dir", scratch, PROJECT)
        wheel = next(Path(scratch).glob("*.whl"))
        install(uv, wheel, "{}.{}".format(*sys.version_info), "x86_64", here)
        install(uv, wheel, f"{major}.{minor}", machine, there)
        ours, theirs = (
            classify([sys.executable], here, model, photos),
            classify(arm_python, there, model, photos),
        )
    pairs = [(ours[str(photo)], theirs[str(photo)]) for photo in photos]
    judged = [(a, b) for a, b in pairs if a["label"] and b["label"]]
    print(
        f"{len(pairs)} photos, {len(judged)} with a label: x86-64 against {machine} (Python {major}.{minor})"
    )
    differing = [(a, b) for a, b in pairs if (a["label"], a["status"]) != (b["label"], b["status"])]
    for field in ("label", "status"):
        print(f"  same {field}: {sum(a[field] == b[field] for a, b in pairs)}")
    gap = max((abs(a["confidence"] - b["confidence"]) for a, b in judged), default=0)
    print(f"  largest difference in confidence: {gap:.4f}")
    for pair in differing:
        print(
            f"  {pair[0]['file']}:",
            " against ".join("{label} {status} {confidence}".format(**v) for v in pair),
        )
    return bool(judged) and all(
        a["label"] == b["label"] for a, b in pairs if "ok" in (a["status"], b["status"])
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path, nargs="?", help="a folder, searched recursively")
    parser.add_argument("--model", default="olive", help="a file, or the name of a shipped model")
    parser.add_argument("--sample", type=int, default=100, help="how many photos, picked with a fixed seed")
    parser.add_argument("--cache", type=Path, default=PROJECT / "build" / "portability")
    options = parser.parse_args()
    cache = options.cache.resolve()
    uv = fetch_uv(cache)
    for system, python, glibc, extra in SYSTEMS:
        packages = resolve(uv, python, glibc, extra)
        shown = ", ".join(package for package in packages if package.startswith(SHOWN_PACKAGES))
        print(f"{system}, Python {python}: {len(packages)} packages, all from wheels ({shown})", flush=True)
    if options.photos:
        if not shutil.which("qemu-aarch64"):
            sys.exit("qemu-aarch64 is missing; run: sudo apt install qemu-user")
        found = sorted(p for p in options.photos.resolve().rglob("*") if p.suffix.lower() in PHOTO_SUFFIXES)
        if not found:
            sys.exit(f"{options.photos}: no photos here")
        photos = random.Random(0).sample(found, min(options.sample, len(found)))
        model = str(Path(options.model).resolve()) if Path(options.model).is_file() else options.model
        if not compare(uv, cache, model, photos):
            sys.exit("The sure labels differ, or no photo got one")


if __name__ == "__main__":
    main()
