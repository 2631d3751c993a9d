"""A project whose names are near misses for everyday words, as those of real projects are."""

import json

MODELS = {
    "owners": """
        select i as owner_id, ['Ann Fox', 'Bo Ng', 'Cy Ray', 'Di Oak'][i] as name,
            i < 3 as is_currently_moored,
            ['html', 'text'][i % 2 + 1] as email_type, 'o' || i || '@example.com' as email_address,
            i % 2 = 0 as is_insured, i as number_of_boats, i * 10 as sum_visits
        from range(1, 5) as t (i)""",
    "boats": """
        select i as boat_id, ['Gull', 'Tern', 'Skua', 'Puffin', 'Auk'][i] as name, i % 3 + 1 as owner_id,
            1980 + i * 5 as build_year, i * 100 as monthly_rent, ['sail', 'motor'][i % 2 + 1] as hull_type,
            ['radio', 'radio, radar', 'radar', null, 'radio'][i] as fittings
        from range(1, 6) as t (i)""",
    "moorings": """
        select i as mooring_id, i % 4 + 1 as owner_id, i % 5 + 1 as boat_id,
            date '2025-01-01' + (i * 10)::int as moored_on,
            ['paid', 'cancelled', 'paid'][i % 3 + 1] as status,
            i as distance_km, i * 2 as water_charge, i * 3 as power_charge, i % 4 = 0 as is_sent_to_owner,
            case when i % 2 = 0 then date '2025-05-01' end as inspected_on,
            ['north', 'south'][i % 2 + 1] as pier
        from range(1, 13) as t (i)""",
    "fines": """
        select i as fine_id, i + 3 as mooring_id, date '2025-03-01' + (i * 20)::int as fine_date,
            i * 5 as amount
        from range(1, 5) as t (i)""",
    "permits": """
        select i as permit_id, date '2025-01-01' + i::int as created_at, i * 100 as deposit_cents,
            i / 10 as use_rate, ['open', 'sent', 'void'][i] as status
        from range(1, 4) as t (i)""",
    "wardens": "select i as warden_id, 'Kit' as name, i = 2 as is_current from range(1, 3) as t (i)",
    "agg_takings": """
        select i as agg_taking_id, (date '2025-01-01' + to_months(i::int))::date as month, i as tips
        from range(1, 4) as t (i)""",
    "repairs": """
        select i as repair_id, ['paint', 'rig'][i % 2 + 1] as name, i % 5 + 1 as boat_id, i % 3 as spare_parts
        from range(1, 211) as t (i)""",
    "appeals": "select i as appeal_id, i as repair_id, 9 as bill_amount from range(1, 4) as t (i)",
    "downtime": """
        select i as downtime_id, ['storm', 'ice', 'ice'][i] as cause, [90, 5, 10][i] as lost_minutes
        from range(1, 4) as t (i)""",
}
PARENTS = {"boats": ["owner"], "moorings": ["owner", "boat"], "fines": ["mooring"], "appeals": ["repair"]}


def _properties(name):
    columns = [{"name": f"{name.removesuffix('s')}_id", "data_tests": ["unique", "not_null"]}]
    for parent in PARENTS.get(name, ()):
        link = {"relationships": {"arguments": {"to": f"ref('{parent}s')", "field": f"{parent}_id"}}}
        columns.append({"name": f"{parent}_id", "data_tests": [link, "not_null"]})
    return {"name": name, "columns": columns}


FILES = {f"models/{name}.sql": "{{ config(materialized='table') }}" + sql for name, sql in MODELS.items()}
FILES["models/schema.yml"] = json.dumps({"models": [_properties(name) for name in MODELS]})
BACKLOG = {"term": "backlog", "model": "permits", "measure": "count(*)", "where": "status = 'open'"}
TAKINGS = [
    {"term": "revenue", "model": "fines", "measure": "sum(amount)"},
    {"term": "mooring revenue", "model": "moorings", "measure": "sum(water_charge)"},
]
FILES["t2sql-glossary.yml"] = json.dumps({"terms": [BACKLOG | {"date": "created_at"}, *TAKINGS]})
