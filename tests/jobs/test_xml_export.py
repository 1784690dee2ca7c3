import io

import numpy as np
import pandas as pd
from lxml import etree

from studylens.jobs.export.xml import LOM_NAMESPACE, write_lom, write_lom_files, write_profiles
from studylens.models.materials.derive import derive_record
from studylens.models.materials.experiment import random_records
from studylens.models.materials.fit import memberships
from studylens.models.materials.record import Record
from studylens.models.names import MATERIAL_POLES
from support.cli import export, studylens

LOM = {"l": LOM_NAMESPACE}


def objects(records, **columns):
    rows = pd.DataFrame(memberships(records), columns=MATERIAL_POLES)
    named = {"course": "2", "object": rows.index.astype(str), "title": "Title", "fitsource": "lom"} | columns
    return rows.assign(**named, lom=[record._asdict() for record in records])


def written(write, rows):
    output = io.BytesIO()
    write(rows, output)
    return etree.fromstring(output.getvalue())


def test_records_that_are_read_back_give_the_same_memberships(tmp_path):
    records = [*random_records(18, np.random.default_rng(0)), Record(), Record(formats=("image/png",))]
    rows = objects(records, title=[f"Object {number}" for number in range(20)])
    assert write_lom_files(rows, tmp_path / "records") == 20
    studylens("run", tmp_path / "records", "--workspace", tmp_path / "workspace")
    again = export("objects", tmp_path / "workspace").set_index("title").loc[rows["title"]]
    np.testing.assert_allclose(again[list(MATERIAL_POLES)], rows[list(MATERIAL_POLES)], atol=1e-5)


def test_a_record_keeps_to_ieees_vocabulary_and_says_what_was_derived():
    root = written(write_lom, objects([derive_record("page", kinds=["example"], tags=["slides"])]))
    assert root.xpath("//l:learningResourceType/l:value/text()", namespaces=LOM) == ["slide"]
    assert root.xpath("//l:keyword/l:string/text()", namespaces=LOM) == ["example"]
    assert set(root.xpath("//l:educational//l:source/text()", namespaces=LOM)) == {"LOMv1.0"}
    assert root.xpath("//l:taxon/l:id/text()", namespaces=LOM) == list(MATERIAL_POLES)
    assert root.xpath("string(//l:annotation)", namespaces=LOM).strip().startswith("Derived by StudyLens: formats")


def test_users_text_stays_text_and_files_stay_in_their_folder(tmp_path):
    rows = objects([derive_record("page")] * 3, title="</title>&\x00", course="..", object=["../a", "A", "a"])
    assert written(write_lom, rows).xpath("//l:title/l:string/text()", namespaces=LOM)[0] == "</title>&\ufffd"
    write_lom_files(rows, tmp_path / "out")
    assert len({path.name.lower() for path in tmp_path.glob("out/*/*.xml")}) == len(list(tmp_path.rglob("*.xml"))) == 3


def test_profiles():
    rows = [("2", "a<", "input", -5.5, 0.75, "rules"), ("2", "a<", "processing", None, None, "none")]
    columns = ["course", "learner", "dimension", "score", "confidence", "source"]
    (profile,) = written(write_profiles, pd.DataFrame(rows, columns=columns))
    unknown, known = profile
    assert dict(profile.attrib) == {"course": "2", "learner": "a<"}
    assert (dict(unknown.attrib), len(unknown)) == ({"name": "processing", "source": "none"}, 0)
    assert known.get("score") == "-5.5"
    assert [(pole.get("name"), pole.get("preference")) for pole in known] == [("visual", "0.750"), ("verbal", "0.250")]
