"""A project whose rows may fail, end or be missed, and whose models are related in more than one way."""

import json

MODELS = {
    "choirs": """
        select i as choir_id, ['Larks', 'Wrens', 'Owls'][i] as name, i as owner_id,
            ['coast', 'hills', 'coast'][i] as region, i * 1000 as budget
        from range(1, 4) as t (i)""",
    "singers": """
        select i as singer_id, ['Ann Fox', 'Bo Ng', 'Cy Ray', 'Di Oak', 'Ed Pine', 'Flo Ash'][i] as name,
            nullif(i % 4, 0) as choir_id, ['alto', 'bass'][i % 2 + 1] as voice_type,
            date '2023-09-01' + (i * 60)::int as joined_on, date '2025-02-01' as first_lesson_date
        from range(1, 7) as t (i)""",
    "lessons": """
        select i as lesson_id, i % 6 + 1 as singer_id, date '2024-11-20' + (i * 5)::int as lesson_date,
            ['held', 'held', 'no_show'][i % 3 + 1] as status, i * 10 as duration_minutes
        from range(1, 13) as t (i)""",
    "payments": """
        select i as payment_id, i % 3 + 1 as singer_id, i * 10 as amount,
            case when i < 6 then date '2024-12-01' + (i * 10)::int end as payment_date,
            ['settled', 'settled', 'failed'][i % 3 + 1] as status
        from range(1, 7) as t (i)""",
    "bookings": """
        select i as booking_id, i % 3 + 1 as choir_id, i * 100 as price,
            ['firm', 'pencilled'][i % 2 + 1] as status
        from range(1, 5) as t (i)""",
    "stipends": """
        select i as stipend_id, make_date(2024, i % 2 + 1, 1) as stipend_month, i as allowance
        from range(1, 5) as t (i)""",
}
PARENTS = {"singers": "choir", "lessons": "singer", "payments": "singer", "bookings": "choir"}
DESCRIPTIONS = {"bookings": "One row for each hall booking. Only firm ones count."}


def _link(column, parent):
    link = {"relationships": {"arguments": {"to": f"ref('{parent}s')", "field": f"{parent}_id"}}}
    return {"name": column, "data_tests": [link]}


def _properties(name):
    columns = [{"name": f"{name[:-1]}_id", "data_tests": ["unique", "not_null"]}]
    columns += [_link(f"{PARENTS[name]}_id", PARENTS[name])] if name in PARENTS else []
    return {"name": name, "description": DESCRIPTIONS.get(name, ""), "columns": columns}


FILES = {f"models/{name}.sql": "{{ config(materialized='table') }}" + sql for name, sql in MODELS.items()}
FILES["models/schema.yml"] = json.dumps({"models": [_properties(name) for name in MODELS]})
