from tests.warehouse.servers import stop_of


def test_a_partition_filter_lowers_the_estimate(spark_site):
    whole, part = (
        spark_site.warehouse().estimate(f"select * from main.events {where}").scan_bytes
        for where in ("", "where day = 3")
    )
    print(f"spark estimated {whole:,} bytes, and {part:,} for one partition of ten")
    assert whole / 20 < part < whole / 5


def test_a_table_in_a_subquery_counts(spark_site):
    estimate = spark_site.warehouse().estimate
    inner = "select max(id) from main.events"
    outer = f"select id from main.items where id < ({inner})"
    assert estimate(outer).scan_bytes > estimate(inner).scan_bytes


def test_an_unknown_size_is_not_zero(spark_site):
    sql = "select count(*) from main.unmeasured"
    stop = stop_of(spark_site.warehouse().run, sql)
    assert (stop.failure, stop.estimate.scan_bytes, "ANALYZE TABLE" in stop.reason) == ("cost", None, True)
    assert spark_site.warehouse().run(f"{sql} where day = 3").rows == [(10_000,)]
    assert spark_site.warehouse(allow_unknown_estimate=True).run(sql).rows == [(100_000,)]


def test_a_query_reads_no_file_and_expands_no_variable(spark_site):
    warehouse = spark_site.warehouse()
    stop_of(warehouse.run, f"select * from text.`{spark_site.project.profiles_file}`")
    assert warehouse.run("select '${spark.master}'").rows == [("${spark.master}",)]


def test_ten_million_rows_are_cut_on_the_cluster(spark_site):
    result = spark_site.warehouse().run("select id from range(10000000) order by id desc")
    assert (len(result.rows), result.rows[0], result.truncated) == (10_000, (9_999_999,), True)
