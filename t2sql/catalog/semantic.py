"""Semantic models: entities become keys and joins, dimensions and measures attach to their model."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from t2sql.catalog import meta
from t2sql.catalog.draft import Draft
from t2sql.catalog.meta import Json
from t2sql.catalog.types import Column, Join, Key, Measure, Validity, relation_parts

Place = tuple[str, str]  # a model, and a key of its `columns` or `computed`


@dataclass
class Elements:
    """Where the semantic layer's names lead, for reading its metrics."""

    measures: dict[str, Measure] = field(default_factory=dict)
    places: dict[tuple[str, str], Place] = field(default_factory=dict)  # by semantic model and name
    by_entity: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    default_time: dict[str, str] = field(default_factory=dict)


def read_semantic_models(draft: Draft, manifest: Json, semantic: Json) -> Elements:
    declared = {node["name"]: node for node in (manifest.get("semantic_models") or {}).values()}
    elements = Elements()
    ends: dict[str, list[tuple[Place, str]]] = defaultdict(list)
    for source in semantic.get("semantic_models") or []:
        node = declared.get(source["name"], {})
        parents = (node.get("depends_on") or {}).get("nodes") or [""]
        if model := draft.names.get(parents[0]) or _model_at(source["node_relation"], draft):
            _read_model(source, node, model, draft, elements)
            for entity in source.get("entities") or []:
                ends[entity["name"]].append((elements.places[source["name"], entity["name"]], entity["type"]))
    for name, places in ends.items():
        _read_entity(name, places, draft)
    _read_time_spines(semantic.get("project_configuration") or {}, draft)
    return elements


def read_measure(source: str, spec: Json, draft: Draft, elements: Elements) -> Measure:
    def column_of(dimension: str | None) -> str | None:
        place = elements.places.get((source, dimension or ""))
        return place[1] if place else None

    model = draft.catalog.semantic_models[source]
    measure = Measure(
        name=spec["name"],
        model=model,
        agg=spec["agg"],
        expression=str(spec.get("expr") or spec["name"]),
        description=spec.get("description") or "",
        time_column=column_of(spec.get("agg_time_dimension") or elements.default_time.get(source)),
        non_additive_over=column_of((spec.get("non_additive_dimension") or {}).get("name")),
    )
    draft.update(model, measures=(*draft.catalog.models[model].measures, measure))
    column = draft.column_name(model, measure.expression)
    if column and measure.agg in ("sum", "average"):
        known = draft.column(model, column)
        over = known.non_additive_over or measure.non_additive_over
        draft.update_column(model, column, additive=known.additive is not False, non_additive_over=over)
    return measure


def _read_model(source: Json, node: Json, model: str, draft: Draft, elements: Elements) -> None:
    name = source["name"]
    draft.catalog.semantic_models[name] = model
    for entity in source.get("entities") or []:
        elements.places[name, entity["name"]] = model, _read_element(entity, model, draft, named=False)
        if entity["type"] != "foreign":
            elements.by_entity[entity["name"]].append(name)
    elements.by_entity[source.get("primary_entity") or ""].append(name)
    for dimension in source.get("dimensions") or []:
        elements.places[name, dimension["name"]] = model, _read_element(dimension, model, draft, named=True)
    time = (source.get("defaults") or {}).get("agg_time_dimension") or ""
    elements.default_time[name] = time
    known = draft.catalog.models[model]
    draft.update(
        model,
        time_column=known.time_column or elements.places.get((name, time), (model, None))[1],
        description=known.description or source.get("description") or "",
        synonyms=tuple(dict.fromkeys(known.synonyms + meta.synonyms(node))),
        sensitivity=known.sensitivity | meta.sensitivity(node),
    )
    _read_validity(source, model, draft, elements)
    for spec in source.get("measures") or []:
        elements.measures[spec["name"]] = read_measure(name, spec, draft, elements)


def _read_validity(source: Json, model: str, draft: Draft, elements: Elements) -> None:
    def column(element: Json) -> str:
        return elements.places[source["name"], element["name"]][1]

    bounds = {
        end: dimension
        for dimension in source.get("dimensions") or []
        for end, marked in ((dimension.get("type_params") or {}).get("validity_params") or {}).items()
        if marked
    }
    records = [entity for entity in source.get("entities") or [] if entity["type"] == "natural"]
    if records and bounds.keys() == {"is_start", "is_end"}:
        start, end = bounds["is_start"], bounds["is_end"]
        by_day = start["type_params"].get("time_granularity") == "day"
        key = frozenset({column(records[0])})
        draft.update(model, validity=Validity(key, column(start), column(end), by_day))


def _read_element(element: Json, model: str, draft: Draft, *, named: bool) -> str:
    """Attaches a dimension or entity to its column, or to a computed one, and returns that key."""
    expression = str(element.get("expr") or element["name"])
    known = draft.catalog.models[model]
    if key := draft.column_name(model, expression):
        holder = known.columns
    else:
        holder, key = known.computed, element["name"].lower()
        holder.setdefault(key, Column(element["name"], expression=expression))
    column = holder[key]
    names = [element["name"], element.get("label") or ""] if named else []
    names = [name for name in names if name and name.lower().replace(" ", "_") != key]
    holder[key] = replace(
        column,
        data_type=column.data_type or ("timestamp" if element.get("type") == "time" else None),
        description=column.description or element.get("description") or "",
        synonyms=tuple(dict.fromkeys((*column.synonyms, *meta.synonyms(element), *names))),
        sensitivity=column.sensitivity | meta.sensitivity(element),
    )
    return key


def _read_entity(name: str, places: list[tuple[Place, str]], draft: Draft) -> None:
    plain = [(place, kind) for place, kind in places if place[1] in draft.catalog.models[place[0]].columns]
    parents = [(place, kind) for place, kind in plain if kind in ("primary", "unique")]
    for position, ((parent, key), kind) in enumerate(parents):
        draft.add_key(
            parent, Key(frozenset({key}), f"{kind} entity {name} of {parent}", None, kind == "unique")
        )
        children = [place for place, role in plain if role == "foreign"]
        for child, column in children + [place for place, _ in parents[position + 1 :]]:
            reverse = (parent, (key,), child, (column,))
            if (child, column) != (parent, key) and reverse not in draft.joins:
                draft.add_join(Join(child, (column,), parent, (key,), f"entity {name}"))
    for versions, key in (place for place, kind in plain if kind == "natural"):
        for record, column in [place for place, _ in parents if place[0] != versions]:
            draft.add_join(Join(versions, (key,), record, (column,), f"entity {name}"))
        for child, column in (place for place, kind in plain if kind == "foreign"):
            draft.add_join(Join(child, (column,), versions, (key,), f"entity {name}"))


def _read_time_spines(configuration: Json, draft: Draft) -> None:
    spines = [
        (_model_at(spine["node_relation"], draft), spine["primary_column"]["name"])
        for spine in configuration.get("time_spines") or []
    ]
    for older in configuration.get("time_spine_table_configurations") or []:
        spines.append((_model_at({"relation_name": older["location"]}, draft), older["column_name"]))
    for model, name in dict.fromkeys(spines):
        if model and (column := draft.column_name(model, name)):
            draft.update(model, is_time_spine=True)
            draft.add_key(model, Key(frozenset({column}), f"time spine {model}", nulls_distinct=False))
    for spine in configuration.get("time_spines") or []:
        if model := _model_at(spine["node_relation"], draft):
            custom = spine.get("custom_granularities") or []
            columns = {each["name"].lower(): each.get("column_name") or each["name"] for each in custom}
            known = {name: draft.column(model, column).name.lower() for name, column in columns.items()}
            draft.update(model, granularities=known)


def _model_at(relation: Json, draft: Draft) -> str | None:
    found = draft.catalog.by_relation(*relation_parts(relation.get("relation_name") or ""))
    return found.name if found else None
