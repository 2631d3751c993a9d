"""On a real server, opt-in. The last test needs only the adapter."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import pytest

from t2sql.settings import Limits
from t2sql.warehouse.engines.trino import Trino
from t2sql.warehouse.profile import load_target
from tests.warehouse.servers import project_for, stop_of, warehouse_for

pytestmark = pytest.mark.skipif(not find_spec("dbt.adapters.trino"), reason="needs t2sql[trino]")


def on_the_server(project, sql, **limits):
    """With no estimate and no time-out of ours."""
    engine = Trino(load_target(project), Limits(**limits))
    engine.open()
    with pytest.raises(Exception, match="EXCEEDED") as raised:
        engine.fetch(sql, 1)
    return engine.diagnose(raised.value)[0]


def test_the_server_ends_a_query_that_runs_or_reads_too_much(trino_site):
    assert on_the_server(trino_site.project, trino_site.runaway, timeout_seconds=2) == "timeout"
    assert (
        on_the_server(
            trino_site.project,
            "select max(a.id * b.id) from main.events a, main.events b",
            max_scan_bytes=1000,
        )
        == "cost"
    )


def test_a_lower_limit_in_the_profile_stands(trino, trino_site, tmp_path):
    project = project_for(tmp_path, trino | {"session_properties": {"query_max_run_time": "2s"}})
    assert on_the_server(project, trino_site.runaway, timeout_seconds=600) == "timeout"


def test_a_table_with_no_snapshots_has_no_version(trino_site):
    trino_site.write("create schema memory.other", "create table memory.other.t as select 1 as id")
    assert trino_site.warehouse().table_version("memory.other.t") is None


class Coordinator(BaseHTTPRequestHandler):
    """Forty rows in pages of five, from a table with no statistics."""

    def do_POST(self):
        sql = self.rfile.read(int(self.headers["Content-Length"])).decode()
        scan = {"name": "TableScan", "descriptor": {"table": "t"}, "children": []}
        plan = {"0": scan | {"estimates": [{"outputRowCount": "NaN", "outputSizeInBytes": "NaN"}]}}
        if sql.startswith("set") and self.server.denies:
            denied = {"errorName": "PERMISSION_DENIED", "errorType": "USER_ERROR", "message": "Access Denied"}
            return self.reply([], error=denied)
        if sql.startswith("select"):
            return self.page(0)
        return self.reply([[json.dumps(plan)]])

    def do_GET(self):
        self.page(int(self.path[1:]))

    def do_DELETE(self):
        self.send_response(204)
        self.end_headers()

    def page(self, start):
        more = {"nextUri": f"http://127.0.0.1:{self.server.server_port}/{start + 5}"} if start < 35 else {}
        self.reply([[str(n)] for n in range(start, start + 5)], **more)

    def reply(self, rows, **more):
        column = {
            "name": "n",
            "type": "varchar",
            "typeSignature": {"rawType": "varchar", "arguments": [{"value": 9}]},
        }
        self.send_response(200)
        self.end_headers()
        self.wfile.write(
            json.dumps(
                {"id": "1", "infoUri": "", "stats": {}, "columns": [column], "data": rows, **more}
            ).encode()
        )

    def log_message(self, *_):
        pass


def test_every_page_is_read_and_an_unsized_scan_needs_the_servers_limit(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Coordinator) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        output = {"type": "trino", "host": "127.0.0.1", "port": server.server_port, "user": "reader"}
        output |= {"database": "db", "schema": "main"}
        server.denies = False
        whole, cut = (
            warehouse_for(tmp_path, output, max_rows=rows).run("select n from t") for rows in (40, 39)
        )
        server.denies = True
        stop = stop_of(warehouse_for(tmp_path, output).run, "select n from t")
        server.shutdown()
    assert [(len(it.rows), it.truncated) for it in (whole, cut)] == [(40, False), (39, True)]
    assert "only Trino's query_max_scan_physical_bytes" in whole.estimate.unapplied[0]
    assert (stop.failure, "ANALYZE" in stop.reason) == ("cost", True)
