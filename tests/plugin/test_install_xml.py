from importlib.resources import files

import pytest
from lxml import etree
from sqlalchemy import BigInteger, Double, Integer, Text

from studylens.plugin.results.tables import input_tables, result_tables

PYTHON = {table.name: table for table in (result_tables(moodle=True) | input_tables()).values()}
XML = {
    table.get("NAME"): table
    for table in etree.fromstring((files("studylens.plugin") / "local_studylens/db/install.xml").read_bytes()).iter(
        "TABLE"
    )
}


def xmldb_type(column):
    known = {BigInteger: ("int", "10"), Integer: ("int", "9"), Double: ("float", None), Text: ("text", None)}
    return known.get(type(column.type)) or ("char", str(column.type.length))


def test_both_define_the_same_tables():
    assert XML.keys() == PYTHON.keys()


@pytest.mark.parametrize("name", PYTHON)
def test_fields_and_indexes_agree(name):
    assert [
        (
            field.get("NAME"),
            field.get("TYPE"),
            field.get("LENGTH"),
            field.get("NOTNULL") == "true",
            field.get("SEQUENCE") == "true",
        )
        for field in XML[name].iter("FIELD")
    ] == [(column.name, *xmldb_type(column), not column.nullable, column.primary_key) for column in PYTHON[name].c]
    assert {(index.get("FIELDS"), index.get("UNIQUE") == "true") for index in XML[name].iter("INDEX")} == {
        (", ".join(column.name for column in index.columns), bool(index.unique)) for index in PYTHON[name].indexes
    }
