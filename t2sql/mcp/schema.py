"""The permitted catalog for an agent, in the words that an LLM's prompt uses."""

from collections.abc import Collection, Sequence

from t2sql.errors import SetupError
from t2sql.llm.schema import listed_values
from t2sql.llm.values import search_with_values
from t2sql.text import nearest
from t2sql.workspace import Workspace

MOST_LISTED = 200
MOST_MODELS = 10
MOST_METRICS = 5
MOST_COLUMNS = 20


def overview(workspace: Workspace) -> str:
    visible = workspace.access.visible
    kinds: dict[str, Collection[str]] = {
        "models": visible.models,
        "metrics": visible.metrics,
        "saved queries": visible.saved_queries,
    }
    lines = [f"{kind}: {_listed(names)}" for kind, names in kinds.items() if names]
    today = workspace.settings.current_date()
    return "\n".join([f"Project {visible.project}, on {visible.adapter}. Today is {today}.", *lines])


def found_for(workspace: Workspace, question: str) -> str:
    with workspace.warehouse.session():
        found = search_with_values(workspace.search, workspace.values, question, MOST_MODELS)
    text = workspace.llm.schema
    columns = ", ".join(f"{model}.{column}" for model, column in found.columns[:MOST_COLUMNS])
    lines = [
        *(text.metric(workspace.access.visible.metrics[name]) for name in found.metrics[:MOST_METRICS]),
        *(text.model(name).partition("\n")[0] for name in found.models),
        *([f"columns: {columns}"] if columns else []),
        *(f"{it.model}.{it.column} holds {listed_values([it.value])}" for it in found.values[:MOST_COLUMNS]),
    ]
    return "\n".join(lines) or "Nothing matches. Try other words, or `describe` with no names for a list."


def described(workspace: Workspace, names: Sequence[str]) -> str:
    """One unknown name does not cost the others their descriptions."""
    blocks = {name: _described(workspace, name) for name in names}
    text = "\n\n".join(block or _unknown(workspace, name) for name, block in blocks.items())
    if not any(blocks.values()):
        raise SetupError(text)
    return text


def _described(workspace: Workspace, name: str) -> str:
    """A model and a metric may share a name."""
    visible, text, blocks = workspace.access.visible, workspace.llm.schema, []
    if model := visible.models.get(name) or visible.ref(name):
        blocks.append(text.model(model.name))
        if children := workspace.compiler.graph.links.children(model.name):
            blocks.append(f"  joined from: {_listed(children)}")
    if metric := visible.metrics.get(name.lower()):
        blocks.append(text.metric(metric))
    if saved := visible.saved_queries.get(name):
        blocks.append(text.saved_query(saved))
    return "\n".join(blocks)


def _unknown(workspace: Workspace, name: str) -> str:
    visible = workspace.access.visible
    close = nearest(name, [*visible.models, *visible.metrics], 0.7, in_part=True)
    hint = f"The nearest are: {', '.join(close)}." if close else "Try `search`."
    return f"There is no model or metric {name!r} for this role. {hint}"


def _listed(names: Collection[str]) -> str:
    rest = len(names) - MOST_LISTED
    return ", ".join(sorted(names)[:MOST_LISTED]) + f", and {rest:,} more (use `search`)" * (rest > 0)
