"""The real dbt-databricks adapter and driver against a Thrift mock on loopback, never the service.

The adapter pins other versions of dbt's libraries than the lock has, so it runs in an environment of its own.
"""

import re
import socket
import threading
from datetime import UTC, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from uuid import uuid4

import pytest

if not find_spec("dbt.adapters.databricks"):
    pytest.skip("needs t2sql[databricks]", allow_module_level=True)

import pyarrow
from databricks.sql.thrift_api.TCLIService import TCLIService
from databricks.sql.thrift_api.TCLIService import ttypes as t
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TTransport import TMemoryBuffer

from t2sql.catalog.types import Model
from t2sql.settings import Limits
from t2sql.warehouse.client import Warehouse
from tests.warehouse.servers import project_for, stop_of

OK = t.TStatus(t.TStatusCode.SUCCESS_STATUS)
SQL = "select id from shop.main.items"
HANGS = object()


def plan(size):
    return f"""== Optimized Logical Plan ==
Project [id#1L], Statistics(sizeInBytes=16.0 B, ColumnStat: N/A)
+- Relation shop.main.items[id#1L,label#2] parquet, Statistics(sizeInBytes={size}, ColumnStat: N/A)

== Physical Plan ==
PhotonResultStage
+- PhotonScan parquet shop.main.items[id#1L]"""


def table(*rows):
    return pyarrow.table({f"c{n}": list(column) for n, column in enumerate(zip(*rows, strict=True))})


class Service:
    """`replies` maps a pattern to a table, to the text of an error, or to HANGS. The last match counts."""

    def __init__(self):
        self.replies = {"": table([1]), "^explain": table([plan("2.0 MiB")])}
        self.sent, self.settings, self.closed = [], None, threading.Event()

    def OpenSession(self, request):  # noqa: N802
        self.settings = request.configuration
        self.closed.clear()
        session = t.TSessionHandle(t.THandleIdentifier(uuid4().bytes, uuid4().bytes))
        version = t.TProtocolVersion.SPARK_CLI_SERVICE_PROTOCOL_V7
        return t.TOpenSessionResp(OK, version, session, canUseMultipleCatalogs=True)

    def CloseSession(self, _):  # noqa: N802
        self.closed.set()
        return t.TCloseSessionResp(OK)

    def ExecuteStatement(self, request):  # noqa: N802
        self.sent.append(request.statement)
        *_, reply = (it for pattern, it in self.replies.items() if re.search(pattern, request.statement))
        handle = t.TOperationHandle(t.THandleIdentifier(uuid4().bytes, uuid4().bytes), 0, True)
        if reply is HANGS:
            return t.TExecuteStatementResp(OK, handle)
        if isinstance(reply, str):
            return t.TExecuteStatementResp(t.TStatus(t.TStatusCode.ERROR_STATUS, errorMessage=reply))
        kind = t.TTypeDesc([t.TTypeEntry(t.TPrimitiveTypeEntry(t.TTypeId.STRING_TYPE))])
        metadata = t.TGetResultSetMetadataResp(
            OK,
            t.TTableSchema([t.TColumnDesc(name, kind, 0) for name in reply.column_names]),
            t.TSparkRowSetType.ARROW_BASED_SET,
            arrowSchema=reply.schema.serialize().to_pybytes(),
        )
        batches = [t.TSparkArrowBatch(it.serialize().to_pybytes(), it.num_rows) for it in reply.to_batches()]
        results = t.TSparkDirectResults(
            t.TGetOperationStatusResp(OK, t.TOperationState.FINISHED_STATE),
            metadata,
            t.TFetchResultsResp(OK, False, t.TRowSet(0, [], arrowBatches=batches)),
            t.TCloseOperationResp(OK),
        )
        return t.TExecuteStatementResp(OK, handle, results)

    def GetOperationStatus(self, _):  # noqa: N802
        states = t.TOperationState
        return t.TGetOperationStatusResp(
            OK, states.CLOSED_STATE if self.closed.wait(0.02) else states.RUNNING_STATE
        )


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request, reply = TMemoryBuffer(self.rfile.read(int(self.headers["Content-Length"]))), TMemoryBuffer()
        self.server.processor.process(TBinaryProtocol(request), TBinaryProtocol(reply))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(reply.getvalue())

    def log_message(self, *_):
        pass


@pytest.fixture
def service(monkeypatch):
    # Newer releases of the adapter and its SDK ask the host, over HTTPS, what kind of host it is.
    for look_up in (
        "dbt.adapters.databricks.connections.check_spog_preconditions",
        "databricks.sdk.config.Config._resolve_host_metadata",
    ):
        monkeypatch.setattr(look_up, lambda *_, **__: None, raising=False)
    resolve = socket.getaddrinfo

    def only_the_mock(host, port, *others, **options):
        assert (host, int(port)) == server.server_address
        return resolve(host, port, *others, **options)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setattr(socket, "getaddrinfo", only_the_mock)
        scripted = Service()
        scripted.port, server.processor = server.server_port, TCLIService.Processor(scripted)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield scripted
        server.shutdown()


@pytest.fixture
def connect(service, tmp_path):
    host = f"127.0.0.1:{service.port}"
    output = {"type": "databricks", "host": host, "http_path": "/sql/1.0/warehouses/1", "token": "dummy"}
    output |= {"catalog": "shop", "schema": "main"}
    output["connection_parameters"] = {"_connection_uri": f"http://{host}/sql"}

    def warehouse(profile=None, timezone=None, **limits):
        return Warehouse(project_for(tmp_path, output | (profile or {})), Limits(**limits), timezone=timezone)

    return warehouse


def test_a_large_scan_is_never_submitted_and_an_unknown_size_is_not_zero(service, connect):
    for size, said in (("200.0 GiB", "would scan about 215 GB"), ("8.0 EiB", "ANALYZE TABLE")):
        service.replies["^explain"] = table([plan(size)])
        assert said in stop_of(connect().run, SQL).reason
    assert not any(sql.startswith(SQL) for sql in service.sent)


def test_every_row_comes_back_or_the_result_is_marked(service, connect):
    service.replies[f"^{SQL}"] = table(*([n, Decimal("12345678901234567890.12"), [1, 2]] for n in range(40)))
    whole, cut = (connect(max_rows=rows).run(SQL) for rows in (40, 39))
    assert [(len(it.rows), it.truncated) for it in (whole, cut)] == [(40, False), (39, True)]
    assert repr(whole.rows[7]) == "(7, Decimal('12345678901234567890.12'), [1, 2])"
    assert (whole.estimate.scan_bytes, service.sent[-1]) == (2 * 2**20, f"{SQL}\nlimit 40")


@pytest.mark.parametrize(("own", "sent"), [(None, "60"), (0, "60"), (5, "5"), (600, "60")])
def test_the_session_has_the_smaller_time_out(service, connect, own, sent):
    connect({} if own is None else {"session_properties": {"statement_timeout": own}}).estimate(SQL)
    assert [value for name, value in service.settings.items() if "TIMEOUT" in name.upper()] == [sent]


def test_a_time_out_closes_the_session_and_so_its_query(service, connect):
    warehouse = connect(timeout_seconds=1)
    service.replies[f"^{SQL}"] = HANGS
    stop = stop_of(warehouse.run, SQL)
    assert (stop.failure, "was cancelled" in stop.reason, service.closed.is_set()) == ("timeout", True, True)


@pytest.mark.parametrize(
    ("error", "failure"),
    [
        ("[TABLE_OR_VIEW_NOT_FOUND] The table or view `items` cannot be found.", "warehouse"),
        (
            "[UNRESOLVED_COLUMN.WITH_SUGGESTION] `id` cannot be resolved. Did you mean [`salary`]?",
            "unknown_name",
        ),
        ("[INSUFFICIENT_PERMISSIONS] User does not have SELECT on Table 'items'.", "access"),
        ("Query has been timed out due to exceeding the timeout of 60 seconds.", "timeout"),
    ],
)
def test_errors_have_a_kind(service, connect, error, failure):
    service.replies[f"^{SQL}"] = error
    stop = stop_of(connect().run, SQL)
    assert (stop.failure, "salary" in stop.reason) == (failure, False)


def test_columns_come_from_unity_catalog_and_from_the_hive_metastore(service, connect):
    service.replies |= {
        "`shop`.information_schema": table(["items", "id", "bigint"]),
        "`hive_metastore`.information_schema": "[TABLE_OR_VIEW_NOT_FOUND] It cannot be found.",
        "^show table extended in `hive_metastore`.`main`": table(
            ["main", "plain", False, "Schema: root\n |-- a: date (nullable = true)\n"],
            ["main", "delta", False, "Provider: delta\n"],
        ),
        "^describe table hive_metastore.main.delta": table(
            ["b", "int"], ["# Partition Information", ""], ["b", "int"]
        ),
    }
    relations = {name: f"hive_metastore.main.{name}" for name in ("plain", "delta", "unbuilt")}
    models = [Model(name, relation=it) for name, it in (relations | {"items": "shop.main.items"}).items()]
    assert connect().columns(models) == {
        "items": [("id", "bigint")],
        "plain": [("a", "date")],
        "delta": [("b", "int")],
    }


def test_a_catalog_that_lists_no_columns_has_each_table_described(service, connect):
    """As Spark's Iceberg catalogs do, on the same code."""
    service.replies |= {
        "^show table extended": "SHOW TABLE EXTENDED is not supported for v2 tables.",
        "^describe table": "[TABLE_OR_VIEW_NOT_FOUND] It cannot be found.",
        "^describe table .*built$": table(["id", "bigint"], ["", ""], ["# Partitioning", ""]),
    }
    models = [Model(name, relation=f"hive_metastore.main.{name}") for name in ("built", "absent")]
    assert connect().columns(models) == {"built": [("id", "bigint")]}


def test_a_views_version_follows_the_history_of_its_delta_table(service, connect):
    def described(**details):
        return table(["Type", "string"], ["# Detailed Table Information", ""], *map(list, details.items()))

    service.replies |= {
        "extended .*`items`": described(Type="MANAGED", Provider="delta"),
        "extended .*`latest`": described(**{"Type": "VIEW", "View Text": "select * from items"}),
    }
    versions = []
    for number in (7, 7, 8):
        service.replies["^describe history"] = table([number, datetime(2024, 1, 1)])
        versions.append(connect().table_version("shop.main.latest"))
    assert None is not versions[0] == versions[1] != versions[2]


def test_instants_are_in_the_zone_of_the_setting(service, connect):
    service.replies[f"^{SQL}"] = table([datetime(2024, 4, 9, 15, tzinfo=UTC)])
    [(midnight,)] = connect(timezone="Asia/Seoul").run(SQL).rows
    assert (midnight.day, midnight.hour, "set time zone 'Asia/Seoul'" in service.sent) == (10, 0, True)
