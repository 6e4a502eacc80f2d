"""These tests borrow the end-to-end fixtures."""
from e2e.conftest import own_home, server, start_server

__all__ = ["own_home", "server", "start_server"]
