"""Questions, each with SQL written independently of the planner. Today is 2025-06-15."""

# ruff: noqa: E501

A, P, D = "fct_appointments a", "dim_patients p", "dim_doctors d"
OF_PATIENT = f"select 1 from {A} where a.patient_id = p.patient_id"
BY_DOCTOR = f"{A} join {D} using (doctor_id)"

CLINIC = {
    "average duration in hours": "select avg(duration_minutes) / 60 from fct_appointments",
    # measures
    "How many patients do we have?": f"select count(*) from {P}",
    "median fee": f"select median(fee) from {A}",
    "lowest and highest rating": f"select min(rating), max(rating) from {A}",
    "how many specialties are there": f"select count(distinct specialty) from {D}",
    "total beds by region": "select region, sum(bed_count) from dim_clinics group by 1",
    "How much was paid in cash?": "select sum(amount) from fct_payments where payment_method = 'cash'",
    "how many no-shows were there": f"select count(*) from {A} where status = 'no_show'",
    "total fees and total payments": f"select (select sum(fee) from {A}), sum(amount) from fct_payments",
    "average number of appointments per month in 2024": f"select count(*) / 12 from {A} where year(appointment_at) = 2024",
    "appointments per patient on average, including those with none": "select 400 / 60",
    "total free beds on 2025-01-02": "select sum(free_beds) from bed_snapshots where snapshot_date = '2025-01-02'",
    # groups
    "Total fees by specialty in 2024": f"select specialty, sum(fee) from {BY_DOCTOR} where year(appointment_at) = 2024 group by 1",
    "How many patients did each doctor see?": f"select last_name, count(distinct patient_id) from {BY_DOCTOR} group by 1",
    "how many patients are male vs female": f"select gender, count(*) from {P} group by 1",
    "number of doctors by specialty, active only": f"select specialty, count(*) from {D} where is_active group by 1",
    "number of appointments by day of week": f"select isodow(appointment_at), count(*) from {A} group by 1",
    "how many doctors were hired each year": f"select date_trunc('year', hire_date)::date, count(*) from {D} group by 1",
    # conditions
    "how many female patients are over 60": f"select count(*) from {P} where gender = 'female' and age > 60",
    "how many patients have blood type A+": f"select count(*) from {P} where blood_type = 'A+'",
    "how many patients are not from Leeds": f"select count(*) from {P} where city is distinct from 'Leeds'",
    "how many patients have no city": f"select count(*) from {P} where city is null",
    "how many uninsured patients": f"select count(*) from {P} where not has_insurance",
    "how many doctors are in IT": f"select count(*) from {D} where specialty = 'IT'",
    "how many doctors have a salary between 90k and 110k": "select 2",
    "How many appointments lasted more than 45 minutes?": f"select count(*) from {A} where duration_minutes > 45",
    "how many appointments lasted more than 0.5 hours": f"select count(*) from {A} where duration_minutes > 30",
    "how many appointments were neither cancelled nor no-shows": f"select count(*) from {A} where status = 'completed'",
    "how many appointments excluding video and cancelled": f"select count(*) from {A} where visit_type <> 'video' and status <> 'cancelled'",
    "How many appointments did Dr. Patel have?": f"select count(*) from {A} where doctor_id = 4",
    "how many referrals were closed after the due date": "select count(*) from fct_referrals where closed_at > due_date",
    "how many referrals are not closed": "select count(*) from fct_referrals where closed_at is null",
    # dates and roles
    "How many appointments were booked in March 2024?": f"select count(*) from {A} where strftime(booked_on, '%Y-%m') = '2024-03'",
    "how many appointments after 2022 and before 2024": f"select count(*) from {A} where year(appointment_at) = 2023",
    "how many appointments in March or April 2023": f"select count(*) from {A} where strftime(appointment_at, '%Y%m') in ('202303', '202304')",
    "how many referrals from Riverside Clinic": "select count(*) from fct_referrals where from_clinic_id = 1",
    "how many referrals to Riverside": "select count(*) from fct_referrals where to_clinic_id = 1",
    "which doctors are supervised by Ann Lee": f"select last_name from {D} where supervisor_id = 1",
    "how many doctors are not supervised by Ann Lee": "select 3",
    "how many doctors have a supervisor": "select 4",
    "doctors without a supervisor": "select 'Lee'",
    "how many supervisors are active": "select 2",
    "how many supervisors by specialty": "values ('Cardiology', 1), ('Dermatology', 1)",
    "which supervisors are active": "values ('Lee'), ('Shah')",
    "highest paid supervisor": "select 'Lee'",
    "how many doctors whose supervisor was hired in 2016": f"select count(*) from {D} where supervisor_id = 1",
    "how many referrals from Hilltop Clinic or to Riverside Clinic": "select count(*) from fct_referrals where from_clinic_id = 2 or to_clinic_id = 1",
    # existence and thresholds
    "Which patients have never had an appointment?": f"select full_name from {P} where not exists ({OF_PATIENT})",
    "How many patients had no appointments in May 2024?": f"select count(*) from {P} where not exists ({OF_PATIENT} and strftime(appointment_at, '%Y%m') = '202405')",
    "how many patients had an appointment in both May 2023 and May 2024": f"select count(*) from (select patient_id from {A} where month(appointment_at) = 5 and year(appointment_at) < 2025 group by 1 having count(distinct year(appointment_at)) = 2)",
    "how many patients had an appointment in 2023 but not in 2025": f"select count(*) from (select patient_id from {A} where year(appointment_at) = 2023 except select patient_id from {A} where year(appointment_at) = 2025)",
    "Which medications have never been prescribed?": "select 'Statinol'",
    "which drug classes have never been prescribed": "select 'statin'",
    "sum of fees for appointments with a prescription": f"select sum(fee) from {A} where appointment_id in (select appointment_id from fct_prescriptions)",
    "total fees from patients who had a no-show appointment": f"select sum(fee) from {A} where patient_id in (select patient_id from {A} where status = 'no_show')",
    "how many patients have fewer than 2 appointments": "select 10",
    "patients who paid more than $200": f"select full_name from fct_payments join {A} using (appointment_id) join {P} using (patient_id) group by 1 having sum(amount) > 200",
    "patients whose payments add up to more than $200": f"select full_name from fct_payments join {A} using (appointment_id) join {P} using (patient_id) group by 1 having sum(amount) > 200",
    "top doctor by appointments": f"select last_name from {BY_DOCTOR} group by 1 order by count(*) desc limit 1",
    "which specialties had more appointments in 2024 than the year before": f"select specialty from {BY_DOCTOR} group by 1 having count(*) filter (year(appointment_at) = 2024) > count(*) filter (year(appointment_at) = 2023)",
    "how many specialties have more than one doctor": "select 1",
    "average total fee per doctor": f"select sum(fee) / count(distinct doctor_id) from {A}",
    "how many appointments in 2023 were paid by card": f"select count(*) from {A} where year(appointment_at) = 2023 and appointment_id in (select appointment_id from fct_payments where payment_method = 'card')",
    "the combined fee of appointments with a payment": f"select sum(fee) from {A} semi join fct_payments using (appointment_id)",
    "the combined bed count of clinics in the North": "select 65",
    # ranks, shares and change
    "Which doctor has the highest salary?": "select 'Lee'",
    "the 2 cheapest medications": "values ('Aspirin'), ('Ibuprofen')",
    "which is the newest clinic": "select 'Harbour Clinic'",
    "which specialty brings in the most fees": f"select specialty from {BY_DOCTOR} group by 1 order by sum(fee) desc limit 1",
    "top doctor by total fees in each specialty": f"select last_name from {BY_DOCTOR} group by specialty, 1 qualify rank() over (partition by specialty order by sum(fee) desc) = 1",
    "what percent of appointments were cancelled in 2024": f"select avg((status = 'cancelled')::int) from {A} where year(appointment_at) = 2024",
    "percent of referrals created in 2024 that were closed": "select avg((closed_at is not null)::int) from fct_referrals where year(created_at) = 2024",
    "share of total fees by visit type": f"select visit_type, sum(fee) / sum(sum(fee)) over () from {A} group by 1",
    "how did total fees change from 2023 to 2024": f"select sum(case year(appointment_at) when 2024 then fee when 2023 then -fee end) from {A}",
    "top doctor by fees billed": f"select last_name from {BY_DOCTOR} group by 1 order by sum(fee) desc limit 1",
    "what's Raj Patel's salary": "select 101000",
}

ITEMS = "order_items join products using (product_id)"
CUSTOMERS = "orders left join customers using (customer_id)"
LAST_MONTH = "ordered_at >= '2025-05-01' and ordered_at < '2025-06-01'"
TOOL_ORDERS = f"select order_id from {ITEMS} where category = 'tools'"

SHOP = {
    "which countries are our customers from": "select distinct country from customers where country is not null",
    "how many customers placed orders in 2024": (
        "select count(distinct customer_id) from orders where year(ordered_at) = 2024"
    ),
    "90th percentile of order total": "select quantile_cont(order_total::double, 0.9) from orders",
    "running total of revenue by year": (
        "select sum(sum(order_total)) over (order by year(ordered_at)) from orders group by year(ordered_at)"
    ),
    "revenue from the top 3 customers by revenue": (
        "select sum(n) from (select sum(order_total) as n from orders where customer_id is not null "
        "group by customer_id order by 1 desc limit 3)"
    ),
    "sales last month": f"select sum(order_total) from orders where {LAST_MONTH}",
    "How many orders were placed last month?": f"select count(*) from orders where {LAST_MONTH}",
    "how many placed orders are there": "select count(*) from orders where status = 'placed'",
    "revnue by channel": "select channel, sum(order_total) from orders group by 1",
    "revenue from German customers": f"select sum(order_total) from {CUSTOMERS} where country = 'Germany'",
    "revenue from orders containing tools": f"select sum(order_total) from orders where order_id in ({TOOL_ORDERS})",
    "item revenue from customers who bought tools": f"select sum(line_total) from order_items join orders using (order_id) where customer_id in (select customer_id from orders where order_id in ({TOOL_ORDERS}))",
    "how many orders over $200 were returned": "select count(*) from orders where order_total > 200 and status = 'returned'",
    "total lifetime value of customers with returned orders": "select sum(lifetime_value) from customers where customer_id in (select customer_id from orders where status = 'returned')",
    "return rate excluding web": "select avg((status = 'returned')::int) from orders where channel is distinct from 'web'",
    "top customer by revenue": "select customer_name from orders join customers using (customer_id) group by customer_id, 1 order by sum(order_total) desc limit 1",
    "total revenue of the top 5 customers": "select sum(total) from (select sum(order_total) as total from orders where customer_id is not null group by customer_id order by 1 desc limit 5)",
    "units transferred by origin warehouse": "select warehouse_name, sum(quantity) from transfers join warehouses on warehouse_id = origin_warehouse_id group by 1",
    "지난달 매출은 얼마인가요?": f"select sum(order_total) from orders where {LAST_MONTH}",
    "채널별 주문 수 보여줘": "select channel, count(*) from orders group by 1",
    "독일 고객의 매출": f"select sum(order_total) from {CUSTOMERS} where country = 'Germany'",
    "2025년에 가입한 고객 수": "select count(*) from customers where year(signed_up_at) = 2025",
    "한 번도 주문하지 않은 고객은 몇 명이야?": "select count(*) from customers anti join orders using (customer_id)",
    "가격이 50달러 이상인 상품": "select product_name from products where list_price >= 50",
    "가장 비싼 상품 3개": "select product_name from products order by list_price desc limit 3",
    "주문이 3건 이상인 고객은 몇 명인가요?": "select count(*) from (select 1 from orders where customer_id is not null group by customer_id having count(*) >= 3)",
    "web도 store도 아닌 주문 수": "select count(*) from orders where coalesce(channel, '') not in ('web', 'store')",
    "web 채널 매출 비중": "select sum(order_total) filter (channel = 'web') / sum(order_total) from orders",
}
