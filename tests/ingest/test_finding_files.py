import gzip
import io
import json
import tarfile
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from studylens.ingest.errors import InputError
from studylens.ingest.files import json_records, limits
from studylens.ingest.files.file import File
from studylens.ingest.files.ids import EventIds, Seen
from support.reading import read, read_files, write
from support.tracking import request

LOG = request(0, "/info") + request(60, "/about")


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in files.items():
            archive.writestr(name, member)
    return content.getvalue()


def tarred(files, *links):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, target in links:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)
        for name, member in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(member)
            archive.addfile(entry, io.BytesIO(member))
    return content.getvalue()


def in_memory(content):
    return File("sample", lambda: io.BytesIO(content), None)


@pytest.mark.parametrize(
    "content",
    [
        LOG.encode(),
        gzip.compress(LOG.encode()),
        zipped({"logs/a": LOG, "__MACOSX/logs/._a": "\0\5"}),
        tarred({"./logs/a.gz": gzip.compress(LOG.encode())}),
        zipped({"inner": tarred({"a": LOG.encode()})}),
    ],
    ids=["plain", "gzip", "zip", "tar", "nested"],
)
def test_a_log_is_found_by_content_however_it_is_packed(tmp_path, content):
    reading = read(tmp_path, write(tmp_path, {"download": content}) / "download")
    assert (reading.tally.kept, reading.notes) == (2, "")
    assert not list(reading.batch.folder.glob(".unpacked*"))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_writes_nothing_outside_the_scratch_folder(tmp_path, pack):
    names = ["../../../escaped.log", str(tmp_path / "absolute.log")]
    reading = read_files(tmp_path, {"logs": pack(dict.fromkeys(names, LOG.encode()))})
    assert len(reading.events) == 2
    assert not list(tmp_path.rglob("*.log"))


def test_a_link_in_an_archive_is_not_followed(tmp_path):
    outside = write(tmp_path, {"other.log": request(5, "/info", user=99)}) / "other.log"
    reading = read_files(tmp_path, {"logs": tarred({"a": LOG.encode()}, ("b", str(outside)))})
    assert set(reading.events["learner"]) == {"7"}


def test_a_file_reached_in_several_ways_is_read_once(tmp_path):
    folder = write(tmp_path, {"inner/a.log": LOG})
    (folder / "inner/loop").symlink_to(folder)
    assert read(tmp_path, folder / "inner/a.log", folder / "inner", folder, folder).tally.kept == 2


def test_other_files_in_a_folder_are_listed(tmp_path):
    reading = read_files(tmp_path, {"a.log": LOG, "README": "Hello", "logo.png": b"\x89PNG\r\n", ".DS_Store": "x"})
    assert "README" in reading.notes and "logo.png" in reading.notes and "DS_Store" not in reading.notes


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Dear all,\nsee you on Monday\n", "is not a "),
        ("", "is empty"),
        (bytes(range(256)) * 9, "is not a "),
        (request(0, "/info", user=None), r"every row was left out \(by nobody who was signed in: 1\)"),
        (zipped({"notes.txt": "Hello"}), "holds no log"),
        (zipped({"a": LOG})[:-30], "damaged or cut short"),
        (gzip.compress(LOG.encode())[:-12], "damaged or cut short"),
    ],
    ids=["prose", "empty", "binary", "anonymous", "zip", "cut zip", "cut gzip"],
)
def test_a_named_file_that_yields_nothing_says_why(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"sample: .*{cause}"):
        read(tmp_path, write(tmp_path, {"sample": content}) / "sample")


def test_a_missing_path_and_an_empty_folder_are_errors(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read(tmp_path, tmp_path / "absent")
    with pytest.raises(InputError, match="is empty"):
        read_files(tmp_path, {})


@pytest.mark.parametrize(
    ("limit", "value", "content", "cause"),
    [
        ("UNPACKED_BYTES", 10_000, gzip.compress(LOG.encode() * 100), "unpacks to more than"),
        ("UNPACKED_BYTES", 10_000, zipped({"a": LOG * 100}), "unpacks to more than"),
        ("UNPACKED_BYTES", 200_000, tarred({"a": LOG.encode() * 1000}), "unpacks to more than"),
        ("UNPACKED_BYTES", 10_000, zipped(dict.fromkeys("abc", zipped({"a": LOG * 8}))), "sample: unpacks to more"),
        ("DOCUMENT_BYTES", 100_000, b"<lom>" + b"<a/>" * 50_000, "record or manifest larger than"),
        ("ARCHIVE_FILES", 2, zipped(dict.fromkeys("abc", LOG)), "limit of 2 files"),
        ("ARCHIVE_DEPTH", 2, zipped({"a": zipped({"b": zipped({"c": LOG})})}), "archives within archives"),
        ("LINE_CHARACTERS", 1000, (LOG + "x" * 2000).encode(), "line 3: is longer than"),
        ("NESTING", 200, b"<lom>" + b"<a>" * 100_000, "nested deeper"),
        ("NESTING", 200, b'{"statements": ' + b"[" * 100_000, "nested deeper"),
        ("NESTING", 200, b'[{"actor": ' + b'{"a": ' * 100_000, "nested deeper"),
        ("NESTING", 200, b'{"statements": [{"id": ' + b"1" * 5000 + b"}, {]}", "integer overflow"),
        ("DOCUMENT_BYTES", 100_000, b'{"statements": [{"id": "' + b"x" * 900_000, "a value larger than"),
    ],
    ids=[
        "gzip",
        "zip",
        "tar",
        "together",
        "record",
        "files",
        "archives",
        "line",
        "xml",
        "json",
        "objects",
        "number",
        "text",
    ],
)
def test_input_past_a_limit_is_refused(tmp_path, monkeypatch, limit, value, content, cause):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=cause):
        read_files(tmp_path, {"sample": content})


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("José Muñoz;Évaluation;Müller", name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le")),
        ("José Muñoz;Évaluation;Müller", "cp1252"),
        ("José Muñoz;Evaluación;Módulo de curso visto", "cp1252"),
        ("王小明;课程已查看;讨论区", "gb18030"),
        ("Иван Петров;Курс просмотрен", "cp1251"),
    ],
)
def test_common_encodings_and_line_ends_give_the_same_lines(text, encoding, end):
    lines = ["name;event;place", *(f"{number};{text}" for number in range(20))]
    assert [line.rstrip() for line in in_memory(end.join(lines).encode(encoding)).lines()] == lines


@pytest.mark.parametrize(("name", "encoding"), [("Ñuño", "cp1252"), ("Zoë", "cp1252"), ("王小明", "gb18030")])
def test_one_name_is_enough_to_be_read_right(name, encoding):
    text = f"name,grade\n{name},12\nAnn Lee,9\n"
    assert in_memory(text.encode(encoding)).head_text == text


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        ("陳怡君,林志豪,黃淑芬", "big5"),
        ("山田 太郎,髙橋 さくら,鈴木 一郎", "cp932"),
        ("김민준,이서연,박지훈", "euc_kr"),
        ("Jiří Dvořák,Tomáš Černý", "cp1250"),
        ("João Conceição,Inês Simões", "cp1252"),
        ("Ayşe Yılmaz,Çağrı Öztürk", "cp1254"),
        ("Γιώργος Παπαδόπουλος,Μαρία Νικολάου", "cp1253"),
        ("محمد أحمد,فاطمة علي", "cp1256"),
        ("สมชาย ใจดี,สุดา รักเรียน", "cp874"),
        ("José Muñoz,Zoë", "utf-32"),
    ],
)
def test_a_few_names_in_an_english_log_are_read_right(names, encoding):
    text = "".join(f"9:00,{name},The user viewed the course with id '7'.\r\n" for name in names.split(",")) * 50
    assert in_memory(text.encode(encoding)).head_text == text


def test_utf_8_whose_first_accent_comes_after_the_sample():
    content = b"Ann Lee,viewed the course\n" * 400_000 + "José,viewed the course\n".encode()
    assert in_memory(content).text().read().endswith("José,viewed the course\n")


def test_the_formula_of_event_ids_is_fixed():
    assert EventIds().take("aab").tolist() == [8017082828667680832, 5582739592708715605, 8453121595177857668]


@given(st.lists(st.sampled_from("abc"), max_size=30), st.data())
def test_overlapping_files_share_ids_and_repeats_within_one_do_not(rows, data):
    cut = data.draw(st.integers(0, len(rows)))
    whole, in_chunks, seen = EventIds().take(rows), EventIds(), Seen()
    assert len(set(whole)) == len(rows)
    assert np.r_[in_chunks.take(rows[:cut]), in_chunks.take(rows[cut:])].tolist() == whole.tolist()
    seen.add(EventIds().take(rows[:cut]))
    assert seen.add(whole).sum() == cut


_values = st.recursive(
    st.none() | st.integers(1 - 2**63, 2**63 - 1) | st.text(), lambda inner: st.lists(inner, max_size=3), max_leaves=5
)
_objects = st.lists(st.fixed_dictionaries({"a": _values, "pad": st.sampled_from(["", "]}" * 3000])}), max_size=6)


@settings(max_examples=60)
@given(_objects, st.sampled_from(["list", "nested", "result", "lines"]), st.sampled_from([None, 1]))
def test_json_is_streamed_whatever_its_wrapping(objects, wrapping, indent):
    whole = {"list": objects, "nested": [objects], "result": {"n": 1, "statements": objects, "more": "/x?a=]"}}
    text = "\n".join(map(json.dumps, objects)) if wrapping == "lines" else json.dumps(whole[wrapping], indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_records, "_CHUNK", 50)
        assert list(json_records.objects(in_memory(text.encode()))) == objects


@pytest.mark.parametrize("text", ['[\n{"a": 1},\n{"a": ', '[\n{"a": 1},\n{"a": 2}', '[\n{"a": 1},\n{a}]'])
def test_broken_json_is_named_with_its_line(text):
    with pytest.raises(InputError, match=r"line 3: .*cut short"):
        list(json_records.objects(in_memory(text.encode())))


def test_results_and_bare_objects_may_follow_each_other():
    text = '{"statements": [{"a": 1}], "paging": {"next": 2}}\n{"b": [[2], {"statements": []}]}\n[[{"c": 3}], {"d": 4}]'
    found = list(json_records.objects(in_memory(text.encode())))
    assert found == [{"a": 1}, {"b": [[2], {"statements": []}]}, {"c": 3}, {"d": 4}]


def test_a_fault_in_json_of_one_line_is_shown_with_its_surroundings():
    file = in_memory(("[" + '{"name": "Zoë Ñ"},' * 50 + '{"score": NaN}]').encode())
    assert json_records.first_objects(file, 100) == [{"name": "Zoë Ñ"}] * 50
    with pytest.raises(InputError, match=r"line 1: is not valid JSON.*near .*score.*NaN"):
        list(json_records.objects(file))
