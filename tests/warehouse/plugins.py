"""A minimal dbt adapter around any DB-API connection."""

import sys
from contextlib import contextmanager
from dataclasses import dataclass
from types import SimpleNamespace

from dbt.adapters.contracts.connection import AdapterResponse, Credentials
from dbt.adapters.sql import SQLAdapter, SQLConnectionManager
from dbt_common.exceptions import DbtDatabaseError


def install_adapter(monkeypatch, name, connect):
    """Gives the class of its connection manager."""

    @dataclass
    class Login(Credentials):
        type = name

        def _connection_keys(self):
            return ()

    class Connections(SQLConnectionManager):
        TYPE = name

        @classmethod
        def open(cls, connection):
            connection.handle, connection.state = connect(), "open"
            return connection

        def cancel(self, connection):
            connection.handle.interrupt()

        @classmethod
        def get_response(cls, cursor):
            return AdapterResponse("OK")

        @contextmanager
        def exception_handler(self, sql):
            try:
                yield
            except Exception as error:
                raise DbtDatabaseError(str(error)) from error

    class Adapter(SQLAdapter):
        ConnectionManager = Connections

        @classmethod
        def date_function(cls):
            return "now()"

    plugin = SimpleNamespace(credentials=Login, adapter=Adapter)
    monkeypatch.setitem(sys.modules, f"dbt.adapters.{name}", SimpleNamespace(Plugin=plugin))
    return Connections
