"""`leafwatch models`."""

from pathlib import Path

import click

from leafwatch.base.console import SERVICE_CONFIG, config_option, json_option, print_json
from leafwatch.base.errors import ModelError


@click.group(invoke_without_command=True)
@config_option
@json_option
@click.pass_context
def models(context: click.Context, config_path: Path, as_json: bool) -> None:
    """List the shipped and installed models, or install one."""
    if context.invoked_subcommand is None:
        context.invoke(list_models, config_path=config_path, as_json=as_json)
    context.default_map = {name: {"config_path": config_path} for name in ("list", "install")}


@models.command("list")
@config_option
@json_option
def list_models(config_path: Path, as_json: bool) -> None:
    """List the shipped models, and those of a node."""
    from leafwatch.base.model_paths import shipped_models
    from leafwatch.config.root import load_config
    from leafwatch.node.model_tasks import check_model

    paths = shipped_models()
    if config_path != SERVICE_CONFIG or config_path.exists():
        config = load_config(config_path, needs_models=False)
        paths |= {path.stem: path for path in sorted(config.models_dir.glob("*.onnx"))}
        paths |= {Path(use.model).stem: Path(use.model) for use in config.model_uses if "/" in use.model}
    for name, path in paths.items():
        try:
            manifest = check_model(path).model_dump(mode="json", by_alias=True, exclude={"self_test"})
            about = (
                f"{manifest['task']} model, by {manifest['method']}: {', '.join(manifest.get('classes', []))}"
            )
        except ModelError as error:
            manifest, about = {"error": str(error)}, str(error)
        if as_json:
            print_json({**manifest, "name": name, "file": str(path)})
        else:
            click.echo(f"{name:<12} {about.rstrip(': ')}\n{'':<12} {path}")


@models.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@config_option
@click.option("--as", "name", help="The model that it replaces, as configured. Default: the file's name.")
def install(file: Path, config_path: Path, name: str | None) -> None:
    """Check FILE and put it in service. A running node needs no restart."""
    from leafwatch.config.root import load_config
    from leafwatch.node.model_install import install_model

    name = name or file.stem
    target, parts, previous = install_model(load_config(config_path, needs_models=False), file, name)
    unused = f'Nothing uses it yet: set model = "{name}" in {config_path}, or install it --as a model in use.'
    click.echo(f"Installed as {target}. " + (f"It now serves {', '.join(parts)}." if parts else unused))
    if previous:
        click.echo(f"To go back: leafwatch models install {previous} --as {name}")
