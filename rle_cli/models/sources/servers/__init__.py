"""Models behind an OpenAI-compatible server that the user names."""

from rle_cli.models.base import Model
from rle_cli.models.source import SERVER_PREFIX, Request, source


@source(lambda request: request.live is None and request.name.startswith(SERVER_PREFIX))
def load(request: Request) -> Model:
    from rle_cli.models.sources.servers.served import load_served

    return load_served(request.name, request.settings)
