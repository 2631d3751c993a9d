-- Written by t2sql docs --tests: the proof of others would rest on it.
select a, b, count(*) as n
from {{ ref('things') }}
where a is not null and b is not null
group by a, b
having count(*) > 1
