"""A little package from elsewhere, laid out as pip installs one."""

from textwrap import dedent


def install_package(folder, module, source, entry_points):
    """`entry_points` is the text of that file. Returns the folder to put on PYTHONPATH."""
    packages = folder / "packages"
    (info := packages / f"{module}-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(dedent(entry_points))
    (packages / f"{module}.py").write_text(dedent(source), "utf-8")
    return packages
