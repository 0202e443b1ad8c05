"""`warmup`."""

from typer import Typer

from docterm.cli import options as shared
from docterm.cli.options import examples
from docterm.cli.printing import print_json
from docterm.cli.progress import listening

commands = Typer()


@commands.command(epilog=examples("warmup"))
def warmup(as_json: shared.AsJson = False) -> None:
    """Compile all kernels now, so that no command waits.

    Run it after installing or upgrading, or when building an image. DOCTERM_CACHE_DIR moves the
    cache.
    """
    with listening() as listener:
        from docterm.jobs.warmup import warm_up

        compiled = warm_up(listener)
    if as_json:
        print_json({"compiled": compiled})
    else:
        print("The kernels are compiled." if compiled else "The kernels were compiled already.")
