"""A parcel service with Korean synonyms and no semantic layer."""

import json

MODELS = {
    "customers": """
        select i as customer_id, 'Customer ' || chr(65 + i::int) as customer_name, 18 + i * 4 as age,
            ['basic', 'premium', 'premium'][i % 3 + 1] as tier, ['Leeds', 'York'][i % 2 + 1] as city,
            date '2023-12-01' - (i * 40)::int as joined_on, i % 4 = 0 as is_subscribed
        from range(1, 13) as t (i)""",
    "depots": """
        select * from (values (1, 'North', 3, 40), (2, 'South', 1, 15), (3, 'North Quay', 2, 25))
            as t (depot_id, depot_name, floor, locker_count)""",
    "parcels": """
        select i as parcel_id, i * i % 11 + 1 as customer_id, i % 3 + 1 as origin_depot_id,
            i % 2 + 1 as destination_depot_id, date '2023-01-05' + (i // 2 * 18)::int as posted_on,
            case when i % 5 > 0 then posted_on + (i % 7)::int end as delivered_on, posted_on + 3 as due_on,
            case when i % 10 = 0 then 'cancelled' when i % 5 = 0 then 'sorting' else 'done' end as status,
            case when i % 10 = 0 then ['customer', 'depot', 'depot'][i % 3 + 1] end as cancelled_by,
            ['cash', 'card', 'card', 'voucher'][i % 4 + 1] as payment_method, i * 75 as weight_grams,
            i * 7 % 50 + 5 as fee, i % 4 as tax
        from range(1, 91) as t (i)""",
}


def _named(name, *synonyms, **more):
    return {"name": name, "config": {"meta": {"t2sql": {"synonyms": list(synonyms)}}}, **more}


def _key(name):
    return {"name": name, "data_tests": ["unique", "not_null"]}


def _to(model):
    arguments = {"to": f"ref('{model}s')", "field": f"{model}_id"}
    return [{"relationships": {"arguments": arguments}}, "not_null"]


COLUMNS = {
    ("customers", "고객"): [
        _key("customer_id"),
        _named("tier", "등급", description="basic (일반) or premium (gold, 우수)."),
        _named("joined_on", "가입일"),
        _named("is_subscribed", "알림 구독 여부"),
    ],
    ("depots", "세대", "영업소"): [
        _key("depot_id"),
        _named("floor", "층"),
        _named("locker_count", "보관함 수"),
    ],
    ("parcels", "소포", "발송"): [
        _key("parcel_id"),
        {"name": "customer_id", "data_tests": _to("customer")},
        _named("origin_depot_id", "접수 영업소", data_tests=_to("depot")),
        _named("destination_depot_id", "배달 영업소", data_tests=_to("depot")),
        _named("posted_on", "접수일", data_tests=["not_null"]),
        _named("delivered_on", "배달일"),
        _named("due_on", "배달 예정일"),
        _named("status", description="sorting (분류 중), done (완료) or cancelled (취소)."),
        _named(
            "payment_method", "결제 수단", description="현금(cash), 카드(card), voucher (not refundable)."
        ),
        _named("weight_grams", "무게"),
        _named("fee", "요금", "소포비"),
        _named("tax", "세금"),
    ],
}
FILES = {f"models/{name}.sql": sql for name, sql in MODELS.items()} | {
    "models/schema.yml": json.dumps(
        {"models": [_named(*names, columns=columns) for names, columns in COLUMNS.items()]}
    )
}
