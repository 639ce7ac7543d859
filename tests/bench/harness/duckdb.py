"""DuckDB as a peer, with the memory and the threads that mmbits has."""

import os
from pathlib import Path

from .bench import Bench
from .process import Run, run


def quoted(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def first_field(path: Path, sql_type: str) -> str:
    """A table whose one column, k, is each line up to its first space. Nothing is sniffed."""
    return (
        f"read_csv({quoted(path)}, columns = {{'k': '{sql_type}'}}, auto_detect = false,"
        " header = false, delim = ' ', quote = '', escape = '', new_line = '\\n',"
        " strict_mode = false)"
    )


class DuckDB:
    def __init__(self, bench: Bench) -> None:
        self.folder = bench.folder
        self.program = bench.build_dir / "peers/bin/duckdb"
        self.name = f"DuckDB {run([self.program, '--version']).output.split()[0]}"

    def query(self, select: str, output: Path) -> Run:
        script = f"""
            SET autoinstall_known_extensions = false;
            SET memory_limit = '1GB';
            SET threads = {len(os.sched_getaffinity(0))};
            SET temp_directory = {quoted(self.folder / "duckdb.tmp")};
            SET preserve_insertion_order = false;
            SET enable_progress_bar = false;
            COPY ({select}) TO {quoted(output)}
                (FORMAT csv, HEADER false, DELIMITER '\t', QUOTE '', USE_TMP_FILE false);
        """
        return run([self.program, "-init", os.devnull, "-batch", "-bail", "-c", script])
