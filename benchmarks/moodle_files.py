"""Simulated logs in each form that Moodle gives them, and the parsers that only read them."""

import gzip
import io
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from xml.sax.saxutils import escape

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from lxml import etree
from pyarrow import csv
from python_calamine import CalamineWorkbook

from studylens.ingest.sql import duck
from studylens.jobs.simulate.files import write_files
from studylens.jobs.simulate.log_download import write_log
from studylens.jobs.simulate.log_table import log_rows, narrow_log
from studylens.jobs.simulate.materials import MATERIALS
from studylens.jobs.simulate.site import Site
from studylens.jobs.simulate.spec import Spec

_ROWS_AN_ENROLMENT, _CLASS = 380, 300
_OFFICE = "http://schemas.openxmlformats.org"
_LOG_FIELDS = (
    *("eventname", "component", "action", "target", "objecttable", "objectid", "crud", "edulevel", "contextid"),
    *("userid", "relateduserid", "anonymous", "other", "timecreated", "ip", "realuserid"),
)


def _site(rows: int, seed: int, courses: int | None = None) -> Site:
    enrolments = max(rows // _ROWS_AN_ENROLMENT, 10)
    return Site(Spec(courses or max(enrolments // _CLASS, 1), enrolments, log_rows=rows, seed=seed))


def write_course_folders(folder: Path, rows: int, seed: int) -> int:
    """With each course's grades, course.toml and LOM records, which the parser alone does not read."""
    return write_files(_site(rows, seed), folder)


def write_site_log(folder: Path, rows: int, seed: int) -> int:
    site = _site(rows, seed)
    with TemporaryDirectory() as scratch, duck(Path(scratch)) as db:
        own = (write_log(played, site.users, Path(scratch, f"{n}.csv.gz")) for n, played in enumerate(site.courses()))
        written = sum(own)
        log = db.read_csv(f"{scratch}/*.csv.gz", all_varchar=True, header=True).project("*, row_number() OVER () AS n")
        log = log.order("strptime(Time, '%d/%m/%y, %H:%M:%S') DESC, n").project("* EXCLUDE n")
        db.execute("SET preserve_insertion_order = true")
        log.write_csv(str(folder / "logs.csv"))
    return written


def write_xlsx(folder: Path, rows: int, seed: int) -> int:
    """With its texts in the cells, as Moodle writes it."""
    write_site_log(folder, rows, seed)
    log = pd.read_csv(folder / "logs.csv", header=None, nrows=2**20, na_filter=False)
    (folder / "logs.csv").unlink()
    main, links = f"{_OFFICE}/spreadsheetml/2006/main", f"{_OFFICE}/officeDocument/2006/relationships"

    def link(kind: str, target: str) -> str:
        one = f'<Relationship Id="r1" Type="{links}/{kind}" Target="{target}"/>'
        return f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{one}</Relationships>'

    with zipfile.ZipFile(folder / "logs.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("[Content_Types].xml", f'<Types xmlns="{_OFFICE}/package/2006/content-types"/>')
        book.writestr("_rels/.rels", link("officeDocument", "xl/workbook.xml"))
        book.writestr("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/sheet1.xml"))
        sheets = '<sheets><sheet name="Log" sheetId="1" r:id="r1"/></sheets>'
        book.writestr("xl/workbook.xml", f'<workbook xmlns="{main}" xmlns:r="{links}">{sheets}</workbook>')
        with io.TextIOWrapper(book.open("xl/worksheets/sheet1.xml", "w"), "utf-8") as sheet:
            sheet.write(f'<worksheet xmlns="{main}"><sheetData>')
            for n, row in enumerate(log.to_numpy().tolist(), 1):
                cells = (
                    f'<c r="{letter}{n}" t="inlineStr"><is><t>{escape(text)}</t></is></c>'
                    for letter, text in zip("ABCDEFGHI", row, strict=True)
                )
                sheet.write(f'<row r="{n}">{"".join(cells)}</row>')
            sheet.write("</sheetData></worksheet>")
    return len(log) - 1


def _table(logs: Iterator[pa.Table]) -> Iterator[pa.Table]:
    with TemporaryDirectory() as scratch:
        for number, log in enumerate(logs):
            pq.write_table(log, Path(scratch, f"{number}.parquet"))
        yield from log_rows(Path(scratch))


def write_dump(folder: Path, rows: int, seed: int) -> int:
    written = 0
    with (folder / "mdl_logstore_standard_log.csv").open("wb") as file:
        for some in _table(map(narrow_log, _site(rows, seed).courses())):
            csv.write_csv(some, file, csv.WriteOptions(include_header=not written))
            written += len(some)
    return written


def _element(tag: str, inner: str = "", attributes: str = "", **fields: Any) -> str:
    cells = "".join(f"    <{name}>{'$@NULL@$' if text is None else text}</{name}>\n" for name, text in fields.items())
    return f"<{tag}{attributes}>\n{cells}{inner}</{tag}>\n"


def _record(tag: str, id_: int, inner: str = "", **fields: Any) -> str:
    return _element(tag, inner, f' id="{id_}"', **fields)


def write_backup(folder: Path, rows: int, seed: int) -> int:
    """One course with its people, activities and log, but no marks or work."""
    site = _site(rows, seed, courses=1)
    [played] = site.courses()
    course, objects = played.syllabus, played.syllabus.objects
    roles = dict.fromkeys(played.students.tolist(), 5) | {played.teacher: 3}
    people = site.users.loc[list(roles), ["firstname", "lastname"]].to_dict("index")
    enrolments = "".join(_record("enrolment", user, userid=user, status=0, timestart=0, timeend=0) for user in roles)
    method = _record("enrol", 1, _element("user_enrolments", enrolments), enrol="manual", status=0)
    given = "".join(_record("assignment", user, userid=user, roleid=role) for user, role in roles.items())
    kinds = _record("role", 3, archetype="editingteacher") + _record("role", 5, archetype="student")
    listed = "".join(_element("activity", moduleid=row.cmid, title=row.title) for row in objects.itertuples())
    about = {"fullname": course.name, "startdate": course.start, "enddate": course.end, "visible": 1}
    files = {
        "moodle_backup.xml": _element(
            "moodle_backup", _element("information", _element("activities", listed), backup_date=site.spec.now)
        ),
        "course/course.xml": _element("course", "", f' id="{course.id}" contextid="2"', **about),
        "course/enrolments.xml": _element("enrolments", _element("enrols", method)),
        "course/roles.xml": _element("roles", _element("role_assignments", given)),
        "roles.xml": _element("roles_definition", kinds),
        "users.xml": _element("users", "".join(_record("user", user, **name) for user, name in people.items())),
        "sections/section_1/section.xml": _record("section", 1, number=0, visible=1, sequence=""),
    }
    homes = {}
    for row in objects.itertuples():
        module = MATERIALS[row.material].module
        homes[row.cmid] = home = f"activities/{module}_{row.cmid}"
        files[f"{home}/module.xml"] = _record("module", row.cmid, modulename=module, sectionid=1, visible=1, added=0)
        instance = _record(module, row.cmid, name=row.title)
        files[f"{home}/{module}.xml"] = _element("activity", instance, f' id="{row.cmid}" contextid="{row.cmid + 2}"')
    logs: dict[str, list[str]] = {}
    for some in _table(iter([narrow_log(played)])):
        for entry in (entry for entry in some.to_pylist() if entry["courseid"]):
            home = homes[entry["contextinstanceid"]] if entry["contextlevel"] == 70 else "course"
            fields = {name: entry.get(name) for name in _LOG_FIELDS}
            logs.setdefault(home, []).append(_record("logstore_standard_log", entry["id"], **fields))
    for home, entries in logs.items():
        store = _element("subplugin_logstore_standard_logstore", "".join(entries))
        files[f"{home}/logstores.xml"] = _element("logstores", _element("logstore", store))
    with tarfile.open(folder / "course.mbz", "w:gz", compresslevel=6) as archive:
        for name, text in files.items():
            member, content = tarfile.TarInfo(name), text.encode()
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return sum(map(len, logs.values()))


def parse_csv(folder: Path) -> None:
    for path in folder.rglob("*log*.csv*"):
        pd.read_csv(path)


def parse_xlsx(folder: Path) -> None:
    CalamineWorkbook.from_path(folder / "logs.xlsx").get_sheet_by_index(0).to_python()


def parse_backup(folder: Path) -> None:
    with gzip.open(folder / "course.mbz") as stream, tarfile.open(fileobj=stream, mode="r|", bufsize=2**16) as archive:
        for member in archive:
            for _, row in etree.iterparse(archive.extractfile(member), tag="logstore_standard_log"):
                row.clear()
