"""A project with no semantic layer and no synonyms, as most are."""

import json

MODELS = {
    "dim_clinics": """
        select * from (values
            (1, 'Riverside Clinic', 'Leeds', 'North', date '2015-03-01', 40),
            (2, 'Hilltop Clinic', 'York', 'North', date '2019-07-15', 25),
            (3, 'Harbour Clinic', 'Dover', 'South', date '2022-01-10', 12)
        ) as t (clinic_id, clinic_name, city, region, opened_on, bed_count)""",
    "dim_doctors": """
        select * from (values
            (1, 'Ann', 'Lee', 'Cardiology', 1, null, date '2016-02-01', 120000, true),
            (2, 'Bob', 'Shah', 'Dermatology', 1, 1, date '2018-09-01', 95000, true),
            (3, 'Ann', 'Moss', 'General Practice', 2, 1, date '2020-05-01', 88000, false),
            (4, 'Raj', 'Patel', 'Cardiology', 3, 2, date '2024-01-15', 101000, true),
            (5, 'Eva', 'Novak', 'IT', 3, 2, date '2025-02-01', 70000, true)
        ) as t (doctor_id, first_name, last_name, specialty, clinic_id, supervisor_id, hire_date,
            salary, is_active)""",
    "dim_patients": """
        select i as patient_id,
            'Patient ' || chr(65 + (i % 26)::int) || chr(97 + (i // 26)::int) as full_name,
            ['Leeds', 'York', 'Hull', null][i % 4 + 1] as city, ['female', 'male'][i % 2 + 1] as gender,
            ['A+', 'A-', 'O+'][i % 3 + 1] as blood_type, 18 + i as age, i % 5 <> 0 as has_insurance,
            date '2022-01-01' + (i * 20)::int as registered_on, 'p' || i || '@example.com' as email
        from range(1, 61) as t (i)""",
    "fct_appointments": """
        select i as appointment_id, i % 50 + 1 as patient_id, i % 7 % 4 + 1 as doctor_id,
            i % 11 % 3 + 1 as clinic_id, timestamp '2023-01-01 09:00' + to_hours(i * 53) as appointment_at,
            date '2022-12-01' + (i * 2)::int as booked_on,
            ['completed', 'completed', 'completed', 'cancelled', 'no_show'][i % 9 % 5 + 1] as status,
            ['in person', 'video', 'phone'][i % 3 + 1] as visit_type, 10 + i % 6 * 10 as duration_minutes,
            (40 + i % 13 * 10)::decimal(8, 2) as fee, nullif(i % 6, 0) as rating
        from range(1, 401) as t (i)""",
    "fct_payments": """
        select i as payment_id, i * 3 % 400 + 1 as appointment_id, (20 + i % 9 * 5)::decimal(8, 2) as amount,
            ['card', 'cash', 'insurance'][i % 3 + 1] as payment_method,
            date '2023-02-01' + (i * 3)::int as paid_on
        from range(1, 251) as t (i)""",
    "fct_referrals": """
        select i as referral_id, i % 60 + 1 as patient_id, i % 3 + 1 as from_clinic_id,
            i % 2 + 1 as to_clinic_id,
            ['low', 'high', 'urgent'][i % 3 + 1] as priority, date '2024-01-01' + (i * 9)::int as created_at,
            case when i % 4 > 0 then date '2024-01-20' + (i * 9)::int end as closed_at,
            date '2024-01-15' + (i * 9 + i % 10)::int as due_date
        from range(1, 51) as t (i)""",
    "dim_medications": """
        select * from (values
            (1, 'Aspirin', 'painkiller', 2.5), (2, 'Ibuprofen', 'painkiller', 3.0),
            (3, 'Amoxicillin', 'antibiotic', 9.5), (4, 'Statinol', 'statin', 14.0)
        ) as t (id, name, drug_class, unit_price)""",
    "fct_prescriptions": """
        select i as prescription_id, i * 7 % 400 + 1 as appointment_id, i % 3 + 1 as medication_id,
            i % 4 + 1 as quantity
        from range(1, 201) as t (i)""",
    "bed_snapshots": """
        select date '2025-01-01' + (i // 3)::int as snapshot_date, i % 3 + 1 as clinic_id, i % 7 as free_beds
        from range(30) as t (i)""",
    "stg_patients": "select patient_id, full_name, city from {{ ref('dim_patients') }}",
}
KEYS = {name: f"{name[4:-1]}_id" for name in MODELS if name != "bed_snapshots"} | {"dim_medications": "id"}
FOREIGN_KEYS = {
    "dim_doctors": {"clinic_id": "dim_clinics", "supervisor_id": "dim_doctors"},
    "fct_appointments": {
        "patient_id": "dim_patients",
        "doctor_id": "dim_doctors",
        "clinic_id": "dim_clinics",
    },
    "fct_payments": {"appointment_id": "fct_appointments"},
    "fct_referrals": {
        "patient_id": "dim_patients",
        "from_clinic_id": "dim_clinics",
        "to_clinic_id": "dim_clinics",
    },
    "fct_prescriptions": {"appointment_id": "fct_appointments", "medication_id": "dim_medications"},
    "bed_snapshots": {"clinic_id": "dim_clinics"},
}


def _properties(name):
    columns = [{"name": KEYS[name], "data_tests": ["unique", "not_null"]}] if name in KEYS else []
    for column, parent in FOREIGN_KEYS.get(name, {}).items():
        link = {"relationships": {"arguments": {"to": f"ref('{parent}')", "field": KEYS[parent]}}}
        columns.append({"name": column, "data_tests": [link, *["not_null"] * (parent != name)]})
    if name == "dim_patients":
        columns.append({"name": "email", "config": {"meta": {"contains_pii": True}}})
    return {"name": name, "columns": columns}


FILES = {f"models/{name}.sql": "{{ config(materialized='table') }}" + sql for name, sql in MODELS.items()}
FILES["models/schema.yml"] = json.dumps({"models": [_properties(name) for name in MODELS]})
