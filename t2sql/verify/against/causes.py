"""The changed models and metrics nearest to a figure that moved."""

from functools import cache, cached_property

from t2sql.files import digest
from t2sql.review.graph import ModelGraph
from t2sql.verify.against.checks import row_count
from t2sql.verify.against.compared import ChangedNode, Compared
from t2sql.verify.against.comparing import Comparer
from t2sql.verify.runner import metrics_of

MAX_CAUSES = 3
MAX_COUNTED = 12  # models whose rows are counted for one figure


class CauseFinder:
    def __init__(self, comparer: Comparer) -> None:
        self._comparer, self._targets, self._changes = comparer, comparer.targets, comparer.targets.changes
        self._catalog = self._targets.after.workspace.catalog
        self._visible = self._targets.after.workspace.access.visible
        self._graph = ModelGraph(self._catalog)
        self._rows = cache(self._count_rows)

    def of(self, result: Compared) -> tuple[ChangedNode, ...]:
        """A finding comes first, then a row count that moved, a changed metric, and the nearest edit.

        With no state the edits are unknown, so it is the models whose row count moved.
        """
        lineage = self._lineage(result)
        edited = [name for name in self._edited(lineage) if name in self._visible.models]
        models = [self._model(name, lineage, counted=at < MAX_COUNTED) for at, name in enumerate(edited)]
        recounted = {it.name for it in models if None not in (it.before, it.after) and it.before != it.after}
        inherited = {name for name in recounted if recounted & self._graph.ancestors([name]) - {name}}
        if not self._changes:
            return tuple(it for it in models if it.name in recounted - inherited)[:MAX_CAUSES]

        if any(self._targets.edits(it.name) for it in models):
            # SQL can compile differently with no edit. Such a model counts only if its row count moved.
            evident = recounted - inherited
            models = [it for it in models if self._targets.edits(it.name) or it.name in evident]

        def rank(cause: ChangedNode) -> tuple[bool, ...]:
            evident = cause.kind == "model" and cause.name in recounted - inherited
            return not cause.findings, not evident, cause.kind == "model"

        return tuple(sorted([*map(self._metric, self._metrics(result)), *models], key=rank))[:MAX_CAUSES]

    def fingerprint(self, result: Compared) -> str | None:
        """Of the edits that reach it, the same on every target. None if the files show none."""
        if not (changes := self._changes):
            return None
        sides = changes.before, changes.now
        code = [self._targets.edits(name) for name in sorted(self._edited(self._lineage(result)))]
        if not all(code):
            return None
        metrics = [[side.metric_digests.get(name) for side in sides] for name in self._metrics(result)]
        return digest(result.check.question, code, metrics) if code or metrics else None

    def _edited(self, lineage: list[str]) -> list[str]:
        suspects = (
            self._changes.edited - self._targets.deferred if self._changes else self._targets.built_after
        )
        return [name for name in lineage if name in suspects]

    def _lineage(self, result: Compared) -> list[str]:
        """The models that it reads, then their parents, and so on."""
        read = (name for side in (result.after, result.before) if side for name in side.models)
        found = [name for name in dict.fromkeys(read) if name in self._catalog.models]
        for name in found:  # It grows as it is read.
            found += [parent for parent in self._graph.parents(name) if parent not in found]
        return found

    def _metrics(self, result: Compared) -> list[str]:
        """Of the changed metrics that it uses, those that did not just inherit the change from an input."""
        used = metrics_of(result.after, self._visible) if result.after and self._changes else ()
        changed = [name for name in used if self._changes and name in self._changes.metrics]
        return [
            name
            for name in changed
            if (cause := self._metric(name)).before != cause.after
            or set(changed).isdisjoint(self._visible.metrics[name].inputs)
        ]

    def _metric(self, name: str) -> ChangedNode:
        now, was = (
            self._visible.metrics[name],
            self._targets.before.workspace.access.visible.metrics.get(name),
        )
        return ChangedNode("metric", name, now.path, was.definition if was else None, now.definition)

    def _model(self, name: str, lineage: list[str], *, counted: bool) -> ChangedNode:
        # It is blamed for its descendants' findings, except in models that were edited too.
        others = {each for each in self._graph.descendants([name]) - {name} if self._targets.edits(each)}
        below = self._graph.descendants([name]) - others
        findings = (
            text for each in reversed(lineage) if each in below for text in self._findings.get(each, ())
        )
        rows = self._rows(name) if counted and name in self._targets.built_after else (None, None)
        return ChangedNode("model", name, self._catalog.models[name].path, *rows, tuple(findings))

    def _count_rows(self, model: str) -> tuple[int | None, int | None]:
        check = row_count(model)
        assert check.query
        before, after = (asker.run(check.query).answer for asker in self._comparer.askers(check))
        return before.rows[0][0] if before.rows else None, after.rows[0][0] if after.rows else None

    @cached_property
    def _findings(self) -> dict[str, list[str]]:
        """What `check --state` finds, by model. Only figures that moved need it."""
        if not self._changes:
            return {}
        from t2sql.llm.privacy import HiddenNames
        from t2sql.review.reviewer import Reviewer

        scrub = HiddenNames(self._catalog, self._visible).scrub
        return {
            review.model: [
                scrub(
                    f"{review.model}{f':{it.line}' * bool(it.line)} {it.finding.code}: {it.finding.message}"
                )
                for it in review.problems
                if it.is_error
            ]
            for review in Reviewer(self._targets.project).review_change(self._changes)
        }
