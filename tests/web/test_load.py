import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from decimal import Decimal

import duckdb
import psutil

CLIENTS, REQUESTS = 20, 500
MEASURES = {"revenue": "sum(order_total)", "order count": "count(*)"}


def right_answers(root):
    """For each question, its value straight from DuckDB. Each client will have its own."""
    with duckdb.connect(next(root.glob("*.duckdb")), read_only=True) as database:
        return {
            f"{measure} in {month:%B %Y}": value
            for measure, sql in MEASURES.items()
            for month, value in database.sql(
                f"select date_trunc('month', ordered_at)::date, {sql} from orders group by 1 order by 1"
            ).fetchall()
            if date(2024, 8, 1) <= month < date(2025, 6, 1)
        }


def test_concurrent_clients_get_their_own_answers_and_leave_nothing_behind(console):
    expected = right_answers(console.root)
    assert len(expected) == CLIENTS
    server = psutil.Process(console.pid)

    def crowd(requests):
        def client(question):
            answers = [console.ask(question) for _ in range(requests // CLIENTS)]
            for answer in answers:
                assert answer["question"] == question
                assert Decimal(answer["csv"].split()[-1]) == expected[question]
            return [answer["id"] for answer in answers]

        with ThreadPoolExecutor(CLIENTS) as clients:
            return [entry for ids in clients.map(client, expected) for entry in ids]

    def footprint():
        """The clients' own connections come and go with their pool."""
        time.sleep(0.2)
        return server.memory_info().rss, server.num_fds() - len(server.net_connections())

    crowd(100)  # Threads and caches reach their working size.
    logged = console.get("statistics")["total"]["questions"]
    memory, files = footprint()
    ids = crowd(REQUESTS)
    memory_after, files_after = footprint()
    print(f"RSS {memory / 2**20:.1f} to {memory_after / 2**20:.1f} MiB; open files {files} to {files_after}")

    assert len(set(ids)) == console.get("statistics")["total"]["questions"] - logged == REQUESTS
    assert files_after <= files
    assert len(server.net_connections()) <= CLIENTS + 1
    assert memory_after - memory < 10 * 2**20
