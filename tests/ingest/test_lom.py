import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studylens.ingest.batch import Batch
from studylens.ingest.errors import InputError
from studylens.ingest.sources.lom import read_package_lom
from support.reading import read, read_files, write

MAPPING = 'course = "c"\n[fields]\n' + "\n".join(
    f'{name} = "{name}"' for name in ["learner", "time", "action", "object", "title"]
)
TITLES = {17: "Sampling", 18: "Means", 19: "Quiz", 20: "Quiz"}
COURSE = {
    "mapping.toml": MAPPING,
    "log.csv": "learner,time,action,object,title\n"
    + "".join(f"ana,2026-03-14,view,{id},{title}\n" for id, title in TITLES.items()),
}
ELEMENTS = ["formats", "interactivity_type", "interactivity_level", "resource_types", "relation_kinds"]


def lom(title="Untitled", kind="exercise", general="", more=""):
    return (
        f'<lom xmlns="http://ltsc.ieee.org/xsd/LOM"><general><title><string>{title}</string></title>{general}</general>\n'
        f"<educational><learningResourceType><source>LOMv1.0</source><value>{kind}</value></learningResourceType>"
        f"</educational>{more}</lom>"
    )


def identifier(catalog, entry):
    return f"<identifier><catalog>{catalog}</catalog><entry>{entry}</entry></identifier>"


def manifest(metadata="", resources=""):
    return (
        f'<manifest xmlns="http://www.imsglobal.org/xsd/imscp_v1p1"><metadata>{metadata}</metadata><organizations>'
        f"<organization><title>Means</title></organization></organizations><resources>{resources}</resources></manifest>"
    )


def elements(row):
    return [value if value is None or isinstance(value, str) else list(value) for value in map(row.get, ELEMENTS)]


def records(reading):
    return reading.store.arrow("lom").to_pylist()


def tied(reading):
    return {row["object"]: row["resource_types"][0] for row in records(reading) if row["course"] == "c"}


def package(tmp_path, files):
    batch = Batch(tmp_path)
    read_package_lom(files.get, "2", "17", batch, batch.tally("packages", "LOM"))
    return batch


_VALUES = [
    "{}",
    "<{p}source>LOMv1.0</{p}source><{p}value>{}</{p}value>",
    "<{p}value><{p}langstring>\n {} </{p}langstring></{p}value>",
    "<{p}value>http://example.org/voc/num-031</{p}value><{p}label>{}</{p}label>",
    "<{p}id>http://ltsc.ieee.org/rdf/lomv1p0/vocabulary#{}</{p}id>",
]


@settings(max_examples=60)
@given(
    st.sampled_from(_VALUES),
    st.sampled_from(["", "md:"]),
    st.sampled_from([str, str.lower]),
    st.sampled_from([str, str.upper, str.title]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(
        [
            ("expositive", "very high", "self assessment", "haspart"),
            ("Expositive", "veryHigh", "self-assessment", "Has Part"),
            ("expositivo", "muy alto", "autoevaluación", "tiene parte"),
            ("expositif", "très élevé", "autoévaluation", "contient"),
        ]
    ),
)
def test_bindings_and_vocabularies_agree(tmp_path_factory, form, p, tag_case, case, encoding, words):
    def element(name, inner):
        return f"<{p}{tag_case(name)}>{inner}</{p}{tag_case(name)}>"

    *educational, kind = (form.format(case(word), p=p) for word in words)
    names = ["interactivityType", "interactivityLevel", "learningResourceType"]
    body = element("technical", element("format", case("text/html; charset=utf-8")))
    body += element("educational", "".join(map(element, names, educational))) + element(
        "relation", element("kind", kind)
    )
    text = '\n<?xml version="1.0" encoding="UTF-8"?>\n'
    text += f'<manifest xmlns:md="urn:md"><metadata>{element("lom", body)}</metadata></manifest>'
    (row,) = (
        package(tmp_path_factory.getbasetemp(), {"imsmanifest.xml": text.encode(encoding)}).arrow("lom").to_pylist()
    )
    assert elements(row) == [["text/html"], "expositive", "very high", ["self assessment"], ["haspart"]]


def test_a_declared_encoding_is_used(tmp_path):
    text = '<?xml version="1.0" encoding="ISO-8859-2"?>' + lom("Średnia ważona")
    assert records(read_files(tmp_path, {"a.xml": text.encode("iso-8859-2")}))[0]["title"] == "Średnia ważona"


def test_a_record_saved_in_another_encoding_than_it_declares_is_read_and_named(tmp_path):
    text = '<?xml version="1.0" encoding="UTF-8"?>' + lom("L'évaluation des élèves")
    reading = read_files(tmp_path, {"a.xml": text.encode("cp1252")})
    assert records(reading)[0]["title"] == "L'évaluation des élèves"
    assert "a.xml, line 1: not well-formed XML" in reading.notes


def test_entities_are_not_expanded(tmp_path):
    secret = write(tmp_path, {"secret": "classified"}) / "secret"
    entities = f'<!DOCTYPE lom [<!ENTITY file SYSTEM "{secret.as_uri()}"><!ENTITY own "inflated">]>'
    assert records(read_files(tmp_path, {"a.xml": entities + lom("Means &file;&own;")}))[0]["title"] == "Means"


def test_a_malformed_record_is_named_and_the_rest_are_read(tmp_path):
    folder = write(tmp_path, {"good.xml": lom(), "more/bad.xml": lom(kind="a & b")})
    reading = read(tmp_path, folder)
    assert len(records(reading)) == 1 and "bad.xml, line 2: " in reading.notes
    for path in (folder / "more/bad.xml", folder / "more"):
        with pytest.raises(InputError, match=r"bad\.xml.*line 2"):
            read(tmp_path, path)


@pytest.mark.parametrize(("text", "cause"), [(lom(kind="a&nbsp;b"), "'nbsp' not defined"), (lom()[:-30], "cut short")])
def test_the_cause_and_line_of_a_fault(tmp_path, text, cause):
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read(tmp_path, write(tmp_path, {"a.xml": text}) / "a.xml")


def test_a_record_that_lost_its_namespace_declaration_is_read_once(tmp_path):
    tally = read_files(tmp_path, {"a.xml": lom(more="<lomfr:credit>3</lomfr:credit>")}).tally
    assert (tally.read, tally.kept) == (1, 1)


def test_a_harvest_outlives_a_malformed_record(tmp_path):
    harvested = (f"<record><metadata>{lom(title)}</metadata></record>\n" for title in ("A", "<b>B", "C"))
    deleted = '<record><header status="deleted"/></record>'
    reading = read_files(
        tmp_path, {"oai.xml": f"<OAI-PMH><ListRecords>{deleted}{''.join(harvested)}</ListRecords></OAI-PMH>"}
    )
    assert sorted(row["title"] for row in records(reading)) == ["A", "C"]
    assert reading.tally.left_out == {"not well-formed XML at line 3": 1, "deleted from the repository": 1}


@pytest.mark.parametrize(
    ("name", "record", "activity"),
    [
        ("a.xml", lom("SAMPLING"), "17"),
        ("means.xml", lom(), "18"),
        ("a.xml", lom("Means", general=identifier("Moodle", 19)), "19"),
        (
            "a.xml",
            lom(more="<technical><location>https://example.org/mod/page/view.php?id=20</location></technical>"),
            "20",
        ),
        ("a.xml", lom(general=identifier("some repository", 17)), None),
        ("a.xml", lom("Quiz"), None),
    ],
    ids=["title", "file name", "identifier", "address", "another catalog", "shared title"],
)
def test_a_record_finds_its_activity(tmp_path, name, record, activity):
    reading = read_files(tmp_path, COURSE | {f"lom/{name}": record})
    assert tied(reading) == ({activity: "exercise"} if activity else {})
    assert ("match no activity" in reading.notes) == (activity is None)


def test_a_record_stays_in_the_course_of_its_folder(tmp_path):
    other = {f"other/{name}": text.replace('"c"', '"d"') for name, text in COURSE.items()}
    files = {f"own/{name}": text for name, text in (COURSE | {"a.xml": lom("Means")}).items()}
    assert [row["course"] for row in records(read_files(tmp_path, files | other))] == ["c"]


def test_a_record_read_later_finds_a_stored_activity_that_is_alone_with_its_title(tmp_path):
    other = {"mapping.toml": MAPPING.replace('"c"', '"d"'), "log.csv": COURSE["log.csv"].replace("Means", "Other")}
    earlier = read_files(tmp_path, other, after=read_files(tmp_path, COURSE))
    later = read_files(tmp_path, {"a.xml": lom("Means"), "b.xml": lom("Sampling")}, after=earlier)
    assert tied(later) == {"18": "exercise"}


def test_lom_toml_ties_loose_records(tmp_path):
    files = {
        "lom/a.xml": lom("Means", "exam"),
        "b.xml": lom(general=identifier("x", "oai:9")),
        "c.xml": lom("Graphs", "graph"),
    }
    ties = '[records]\n"lom/a.xml" = 19\n"oai:9" = ["Sampling", 20]\nGraphs = 44\n'
    reading = read_files(tmp_path, COURSE | files | {"lom.toml": ties})
    assert tied(reading) == {"19": "exam", "17": "exercise", "20": "exercise", "44": "graph"}
    assert "quiz" in reading.course("c").objects.loc["19", "kinds"]


@pytest.mark.parametrize(
    ("ties", "cause"),
    [('"b.xml" = 17', "of no record"), ('"a.xml" = "Quiz"', "exactly one activity"), ("a.xml = 17", "in quotes")],
)
def test_a_tie_that_cannot_be_made_is_an_error(tmp_path, ties, cause):
    with pytest.raises(InputError, match=cause):
        read_files(tmp_path, COURSE | {"a.xml": lom(), "lom.toml": f"[records]\n{ties}"})


def test_a_package_in_a_folder_is_one_record_of_its_activity(tmp_path):
    slides = lom(kind="slide", more="<technical><format>pdf</format></technical>")
    part = f'<resource href="index.html"><metadata>{slides}</metadata></resource>'
    files = {
        "unit/imsmanifest.xml": manifest("<location>Meta%20Data\\Unit.xml</location>", part),
        "unit/meta data/unit.xml": lom(kind="lecture"),
        "unit/index.html": "<html></html>",
    }
    reading = read_files(tmp_path, COURSE | files)
    (row,) = records(reading)
    assert (row["object"], row["resource_types"], row["formats"]) == ("18", ["lecture"], ["application/pdf"])
    assert (reading.batch.tallies[-1].kept, reading.notes) == (2, "")


def test_a_manifest_cannot_point_outside_its_package(tmp_path):
    folder = write(tmp_path, {"unit/imsmanifest.xml": manifest("<location>../a.xml</location>"), "a.xml": lom()})
    with pytest.raises(InputError, match="a file that the package lacks"):
        read(tmp_path, folder / "unit/imsmanifest.xml")


@pytest.mark.parametrize("content", [None, b"", b"\0\1\2", b"<manifest>", manifest().encode(), b"<a>" * 999])
def test_a_broken_package_in_moodle_is_counted_and_stops_nothing(tmp_path, content):
    batch = package(tmp_path, {"imsmanifest.xml": content})
    assert (batch.tallies[0].read, batch.tallies[0].kept, len(batch.arrow("lom"))) == (1, 0, 0)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("scorm_lom.zip", [["text/html"], "active", "high", ["simulation"], []]),
        ("imscp_lom.zip", [["image/png"], "expositive", None, ["diagram"], []]),
    ],
)
def test_the_recorded_sites_packages(tmp_path, test_data, name, expected):
    path = test_data / "moodle-site/packages" / name
    with zipfile.ZipFile(path) as archive:
        (row,) = (
            package(tmp_path, {member: archive.read(member) for member in archive.namelist()}).arrow("lom").to_pylist()
        )
    assert (row["course"], row["object"], elements(row)) == ("2", "17", expected)
    assert list(map(elements, records(read(tmp_path, path)))) == [expected]


@pytest.mark.parametrize(
    ("path", "count"),
    {
        **{"common-cartridge": 9, "hs-oer-lom": 4, "ieee": 5, "imsmd": 2, "lom-es": 1, "scorm-1.2": 1, "scorm-2004": 5},
        **{
            "scolomfr": 49,
            "scolomfr/imsmanifest.xml": 30,
            "scolomfr-package": 20,
            "lom-es/imsmanifest.xml": 1,
            ".": 96,
        },
    }.items(),
)
def test_published_records(tmp_path, test_data, path, count):
    reading = read(tmp_path, test_data / "lom" / path)
    assert sum(tally.kept for tally in reading.batch.tallies) == count
    assert ("lien_histoire.xml, line 278" in reading.notes) == (path in (".", "scolomfr-package"))
    assert "Skipped" not in reading.notes


def test_a_published_record_in_the_ims_binding(tmp_path, test_data):
    (row,) = records(read(tmp_path, test_data / "lom/imsmd/ims-complete.xml"))
    relations = ["references", "isreferencedby", "hasformat"]
    assert elements(row) == [["text/html"], "expositive", "low", ["narrative text"], relations]


def test_a_record_is_the_same_however_its_accents_are_composed(tmp_path):
    found = [
        records(read_files(tmp_path, {"r.xml": lom(more=f"<rights><description>{word}</description></rights>")}))
        for word in ("\xe9t\xe9", "e\u0301te\u0301")
    ]
    assert found[0] == found[1] != []
