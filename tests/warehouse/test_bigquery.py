"""The real dbt-bigquery adapter against a mock on loopback. Nothing here has met the service."""

import json
import threading
from datetime import date
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import pytest

from t2sql.catalog.types import Model
from t2sql.settings import Limits
from t2sql.warehouse.client import Warehouse
from tests.warehouse.servers import stop_of, warehouse_for

pytestmark = pytest.mark.skipif(not find_spec("dbt.adapters.bigquery"), reason="needs t2sql[bigquery]")

TABLE = {"projectId": "p", "datasetId": "d", "tableId": "t"}
SQL = "select * from `p`.`d`.`t` limit 100"


class Service(ThreadingHTTPServer):
    scanned = 2**30
    statement_type = "SELECT"
    dry_run_error = None  # (HTTP status, reason, message)
    job_error = None  # (reason, message)
    hangs = False
    fields = (("n", "NUMERIC"), ("day", "DATE"))
    rows = (("12345678901234567890.5", "2024-02-29"), ("2", None), ("3", None))

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.jobs = {}  # those that would be billed
        self.cancelled = threading.Event()

    def state_of(self, job):
        dry = job["configuration"].get("dryRun")
        failure = None if dry else ("stopped", "Cancelled") if self.cancelled.is_set() else self.job_error
        status = {"state": "RUNNING" if self.hangs and not dry and not failure else "DONE"}
        if failure:
            error = dict(zip(("reason", "message"), failure, strict=True))
            status |= {"errorResult": error, "errors": [error]}
        job["configuration"]["query"]["destinationTable"] = TABLE
        facts = {"statementType": self.statement_type, "totalBytesProcessed": str(self.scanned)}
        return job | {"status": status, "statistics": {"query": facts | {"referencedTables": [TABLE]}}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        service = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if "/cancel" in self.path:
            service.cancelled.set()
            return self.reply({"job": service.state_of(service.jobs[self.path.split("/")[-2]])})
        job = json.loads(body)
        if not job["configuration"].get("dryRun"):
            service.jobs[job["jobReference"]["jobId"]] = job
        elif service.dry_run_error:
            code, reason, message = service.dry_run_error
            errors = [{"reason": reason, "message": message}]
            return self.reply({"error": {"code": code, "message": message, "errors": errors}}, code)
        return self.reply(service.state_of(job))

    def do_GET(self):
        service = self.server
        *_, kind, name = self.path.partition("?")[0].split("/")
        if kind == "tables":
            return self.reply({"tableReference": TABLE | {"tableId": name}, **service.tables[name]})
        job = service.state_of(service.jobs[name])
        if kind == "jobs":
            return self.reply(job)
        if service.hangs and not service.cancelled.wait(5):
            return self.reply({"jobReference": job["jobReference"], "jobComplete": False})
        schema = {"fields": [{"name": name, "type": kind} for name, kind in service.fields]}
        rows = [{"f": [{"v": value} for value in row]} for row in service.rows]
        done = {"jobReference": job["jobReference"], "jobComplete": True, "totalRows": str(len(rows))}
        return self.reply(done | {"schema": schema, "rows": rows})

    def reply(self, data, code=200):
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(data).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def service():
    with Service() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def connect(service, tmp_path):
    # With a project and a plain token, the adapter looks for no default credentials.
    output = {"type": "bigquery", "method": "oauth-secrets", "token": "dummy", "project": "p", "dataset": "d"}
    output["api_endpoint"] = f"http://127.0.0.1:{service.server_port}"
    return lambda profile=None, **limits: warehouse_for(tmp_path, output | (profile or {}), **limits)


def test_200_gb_with_limit_100_is_never_submitted(service, connect):
    service.scanned = 200 * 10**9
    stop = stop_of(connect().run, SQL, advice="Filter on t.day.")
    assert stop.reason == (
        "The query would scan about 200 GB ($1.14), over the limit of 10 GB (limits.max_scan_bytes). "
        "Filter on t.day."
    )
    assert not service.jobs


@pytest.mark.parametrize(
    ("profile", "billed", "timeout"),
    [
        ({}, 10**10, 60),
        ({"maximum_bytes_billed": 0}, 10**10, 60),
        ({"maximum_bytes_billed": 10**12, "timeout_seconds": 300}, 10**10, 60),
        ({"maximum_bytes_billed": 2 * 10**9, "timeout_seconds": 5}, 2 * 10**9, 5),
    ],
)
def test_the_job_carries_the_smaller_caps(service, connect, profile, billed, timeout):
    result = connect(profile, max_rows=2).run(SQL)
    [job] = [job["configuration"] for job in service.jobs.values()]
    assert (int(job["query"]["maximumBytesBilled"]), int(job["jobTimeoutMs"])) == (billed, timeout * 1000)
    assert result.rows == [(Decimal("12345678901234567890.5"), date(2024, 2, 29)), (2, None)]
    assert (result.columns, result.truncated, result.estimate.price_usd) == (("n", "day"), True, 6.25 / 1024)


def test_no_bytes_for_a_table_means_unknown(service, connect):
    service.scanned = 0
    estimate = connect().estimate(SQL)
    assert (estimate.scan_bytes, "maximum_bytes_billed" in estimate.unapplied[0]) == (None, True)


def test_only_a_select_is_submitted(service, connect):
    service.statement_type = "INSERT"
    assert (stop_of(connect().run, SQL).failure, service.jobs) == ("write", {})


@pytest.mark.parametrize(
    ("error", "failure"),
    [
        ((400, "invalidQuery", "Unrecognized name: emai; Did you mean email? at [1:8]"), "unknown_name"),
        ((400, "invalidQuery", "Syntax error: Unexpected end of script at [1:7]"), "syntax"),
        ((404, "notFound", "Not found: Table p:d.t was not found in location US"), "warehouse"),
        ((403, "accessDenied", "Access Denied: Table p:d.t"), "access"),
    ],
)
def test_errors_have_a_kind(service, connect, error, failure):
    service.dry_run_error = error
    stop = stop_of(connect().run, SQL)
    assert (stop.failure, error[2][:12] in stop.reason, "email" in stop.reason) == (failure, True, False)


def test_the_services_own_cap_is_a_cost_stop(service, connect):
    service.job_error = ("bytesBilledLimitExceeded", "Query exceeded limit for bytes billed: 10000000000.")
    assert (stop_of(connect().run, SQL).failure, len(service.jobs)) == ("cost", 1)


def test_a_time_out_cancels_the_job(service, connect):
    warehouse = connect(timeout_seconds=1)
    service.hangs = True
    with warehouse.session():
        warehouse.estimate(SQL)
        assert stop_of(warehouse.run, SQL).failure == "timeout"
    assert service.cancelled.is_set()


def test_columns_take_one_query_for_a_dataset(service, connect):
    service.fields = [(name, "STRING") for name in ("table_name", "column_name", "data_type")]
    service.rows = [("t", "id", "INT64"), ("u", "at", "DATE")]
    found = connect().columns(Model(name, relation=f"`p`.`d`.`{name}`") for name in "tuv")
    assert (found, len(service.jobs)) == ({"t": [("id", "INT64")], "u": [("at", "DATE")]}, 1)


def test_a_views_version_follows_its_table_unless_rows_are_being_streamed(service, connect):
    versions = []
    for change in ({}, {}, {"lastModifiedTime": "2000"}, {"streamingBuffer": {"estimatedRows": "1"}}):
        service.tables = {
            "v": {"type": "VIEW", "view": {"query": "select * from `p.d.t`"}},
            "t": {"type": "TABLE", "lastModifiedTime": "1000", "numRows": "3"} | change,
        }
        versions.append(connect().table_version("`p`.`d`.`v`"))
    assert None is not versions[0] == versions[1] != versions[2] is not versions[3] is None
    assert not service.jobs


def test_the_job_and_its_instants_are_in_the_zone_of_the_setting(service, connect):
    service.fields, service.rows = [("day", "TIMESTAMP")], [["1712674800000000"]]
    [(midnight,)] = Warehouse(connect().project, Limits(), timezone="Asia/Seoul").run(SQL).rows
    [job] = [job["configuration"]["query"] for job in service.jobs.values()]
    assert job["connectionProperties"] == [{"key": "time_zone", "value": "Asia/Seoul"}]
    assert midnight.isoformat() == "2024-04-10T00:00:00+09:00"
