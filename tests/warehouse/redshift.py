"""PostgreSQL standing in for Redshift."""

import re
import socket
import socketserver
import struct
import threading
from contextlib import contextmanager, suppress

# The system views that only Redshift has, each with one relation.
CATALOG = """
create function pg_get_late_binding_view_cols() returns setof record language sql
    as $$ select 'main'::name, 'late'::name, 'a'::name, 'integer'::varchar, 1 $$;
set allow_system_table_mods = on;
create view pg_catalog.svv_external_columns (schemaname, tablename, columnname, external_type, columnnum)
    as values ('main', 'outside', 'b', 'bigint', 1);
create view svv_all_columns (database_name, schema_name, table_name, column_name, data_type, ordinal_position)
    as values ('shared', 'main', 'far', 'c', 'date', 1)"""


@contextmanager
def redshift_front(postgres):
    """Gives a profile's output. The first message loses the options that PostgreSQL lacks."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            [length] = struct.unpack("!i", self.request.recv(4, socket.MSG_WAITALL))
            version = self.request.recv(length - 4, socket.MSG_WAITALL)[:4]
            start = version + f"user\0{postgres['user']}\0database\0{postgres['dbname']}\0\0".encode()
            with socket.create_connection((postgres["host"], postgres["port"])) as server:
                server.sendall(struct.pack("!i", len(start) + 4) + start)
                threading.Thread(target=_copy, args=(self.request, server), daemon=True).start()
                _copy(server, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as front:
        front.daemon_threads = True
        threading.Thread(target=front.serve_forever, args=[0.01], daemon=True).start()
        yield postgres | {"type": "redshift", "port": front.server_address[1], "sslmode": "disable"}
        front.shutdown()


def _copy(source, target):
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            # The driver cannot read a version such as "15.1 (Debian)". The message keeps its length.
            target.sendall(re.sub(rb"(?<=server_version\0)[^\0]+", lambda it: b"8.0".zfill(len(it[0])), data))
