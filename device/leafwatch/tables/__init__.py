"""The one reader of CSV files and workbooks, as people and their instruments save them."""

from leafwatch.tables.table import Table, read_table

__all__ = ["Table", "read_table"]
