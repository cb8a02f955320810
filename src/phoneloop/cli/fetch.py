"""`phoneloop fetch`: an encoder made ready ahead of time."""

import click

from phoneloop.encoders.weights import DEFAULT_ENCODER, find_weights


@click.command()
@click.argument("name", default=DEFAULT_ENCODER)
def fetch(name: str) -> None:
    """Download and prepare an encoder, for use with no network.

    NAME is a model on Hugging Face or a folder, and by default openai/whisper-small. This prints
    the folder of its weights. A copy of that (cp -rL) serves as --encoder on another computer.
    """
    weights = find_weights(name)
    if not weights.needs_torch():
        from phoneloop.encoders.onnx_runtime import cached_graph

        cached_graph(weights)
    click.echo(weights.folder)
