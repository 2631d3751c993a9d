"""`t2sql mcp`."""

from t2sql.cli.extras import needs_extra
from t2sql.cli.options import Options, with_options


@with_options
def mcp(options: Options) -> None:
    """Serve search, describe, check, run and ask to a coding agent, over MCP on stdio."""
    with needs_extra("mcp"):
        from t2sql.mcp.server import build_server

    build_server(options.pipeline("mcp")).run()
