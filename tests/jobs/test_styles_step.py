import shutil
from datetime import date

import numpy as np
import pandas as pd
import pytest

from studylens.jobs.pipeline.steps.styles.seen import SiteHabits
from studylens.jobs.pipeline.steps.styles.step import Styles
from studylens.jobs.pipeline.steps.styles.training_set import gather
from studylens.jobs.workspace.saved_models import ModelFiles, Saved
from studylens.models.styles.candidates import candidates
from studylens.models.styles.contest import run_contest
from studylens.models.styles.detector import Detector
from studylens.models.styles.names import FEATURES, TRAINED
from support.courses import make_course
from support.steps import extracts_of, results_of
from support.style_sites import TINY, StyleSite, noisy_examples, shorten_pretraining


@pytest.fixture(scope="module", autouse=True)
def small_searches():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("studylens.models.styles.candidates.QUICK", TINY)
        shorten_pretraining(patch)
        yield


def night(site, **settings):
    run = site.run(**settings)
    return results_of(Styles, run, course=run.extracts.frame("course")), " ".join(run.notes)


def sources(frames):
    return set(frames["style"].query("dimension == 'input'")["detectedsource"]) - {"none"}


@pytest.fixture(scope="module")
def first_night(tmp_path_factory):
    site = StyleSite(tmp_path_factory.mktemp("first"))
    return site, *night(site)


@pytest.fixture
def site(first_night, tmp_path):
    """As it stands after its first night."""
    shutil.copytree(first_night[0].workspace.path, tmp_path, dirs_exist_ok=True)
    return StyleSite(tmp_path)


def labelled(site, **settings):
    run = site.run(**settings)
    return gather(run, SiteHabits(run.extracts), run.answers(), keep=True).examples.labelled


def test_both_networks_serve_and_the_rest_say_what_they_lack(first_night):
    site, frames, notes = first_night
    rows = frames["style"].query("dimension == 'input'").set_index("learner")
    assert (rows["detectedscore"] * (site.verbal - 0.5) > 0).mean() > 0.85 and sources(frames) == {"blend"}
    used = frames["model"].query("status == 'used'").set_index(["target", "model"])["details"].sort_index()
    models = frames["model"].query("target == 'input'").set_index("model")
    assert models["status"][["blend", "dbn", "mlp", "bayes"]].tolist() == ["used", "member", "member", "compared"]
    assert all(net["share"] >= 0.15 and net["accuracy"] > 0.8 for net in models["details"][["dbn", "mlp"]])
    assert used["social"].index.tolist() == ["rules"]
    assert frames["course"]["nochoice"].tolist() == [{"social": {"why": "nothing", "pole": "social"}}, {}]
    lack = frames["model"].query("target == 'social' and model == 'dbn'").iloc[0]
    assert (lack["status"], lack["details"]) == ("toolittledata", {"have": 0, "need": 20, "of": "questionnaires"})
    assert "need 20 students" in notes
    compared = frames["evaluation"].query("metric == 'accuracy'")
    assert set(compared["model"]) == {*TRAINED, "rules", "majority", "best"}
    assert frames["styleday"].query("dimension == 'input'")["score"].tolist() == rows["score"].tolist()


@pytest.mark.parametrize(("size", "unused"), [(4, set()), (5, {"social"})])
def test_a_tiny_class_lacks_evidence_and_is_not_told_that_its_material_is_unused(size, unused):
    students = [f"s{number}" for number in range(size)]
    objects = [{"object": name, "module": name} for name in ("page", "h5pactivity", "chat")]
    events = [(who, 10**8 + 60 * n, "view", name) for who in students for n, name in enumerate(["page", "h5pactivity"])]
    course = make_course(students=students, events=events, objects=objects)
    lacking = extracts_of(course.courses).frame("no_choice").set_index("dimension")["why"]
    assert set(lacking.index[lacking == "unused"]) & {"processing", "social"} == unused
    assert lacking["input"] == "nothing"


def test_unchanged_data_is_not_trained_on_again(site, first_night):
    before = ModelFiles(site.workspace.models_dir).path("styles").stat().st_mtime_ns
    frames, notes = night(site)
    assert "nothing was retrained" in notes
    assert ModelFiles(site.workspace.models_dir).path("styles").stat().st_mtime_ns == before
    for name, rows in frames.items():
        pd.testing.assert_frame_equal(rows, first_night[1][name])


def test_a_small_change_retrains_both_networks_without_a_contest(site):
    before, site.answers = ModelFiles(site.workspace.models_dir).load("styles"), site.answers[5:]
    assert "the models were retrained" in night(site)[1]
    after = ModelFiles(site.workspace.models_dir).load("styles")
    assert after.rows == 115
    for name in ("dbn", "mlp"):
        assert not np.allclose(*(saved.model.blend.models[name].network_.parameters for saved in (before, after)))


def test_nothing_that_was_learnt_from_an_objector_is_kept(site):
    site.features, site.courses["withheld"] = site.features[1:], [1, 0]
    assert "person0" not in set(site.run().answers()["learner"])
    assert "all models were compared" in night(site)[1]
    assert ModelFiles(site.workspace.models_dir).load("styles").details["learners"] == {"input": 119}
    assert "nothing was retrained" in night(site)[1]


def test_new_behaviour_of_students_without_a_questionnaire_retrains_both_networks(site):
    site.answers = site.answers[::2]  # those of the first course
    night(site)
    before = ModelFiles(site.workspace.models_dir).load("styles")
    site.features.loc[site.features["course"] == "2", "video_plays"] = np.arange(60)
    assert "the models were retrained" in night(site)[1]
    after = ModelFiles(site.workspace.models_dir).load("styles")
    for name in ("dbn", "mlp"):
        assert not np.allclose(*(saved.model.blend.models[name].network_.parameters for saved in (before, after)))


def test_rules_that_the_questionnaires_refute_say_nothing(site):
    site.habits = {"input_estimate": np.resize([-1.0, 1.0], 120), "input_variance": 0.01, "input_spread": 1.0}
    site.answers["input"] = np.resize([5, 5, -5, -5], 120)
    frames, notes = night(site)
    assert not sources(frames) and "no better than guessing" in notes
    site.answers = site.answers[:0]
    assert sources(night(site)[0]) == {"rules"}


def test_twice_the_behaviour_brings_a_new_contest(site):
    site.features["events"] *= 2
    assert "all models were compared" in night(site)[1]


def test_shuffled_answers_take_the_model_down(site):
    site.answers["input"] = np.random.default_rng(0).permutation(site.answers["input"])
    frames, notes = night(site)
    assert not sources(frames)
    assert set(frames["model"].query("target == 'input' and model != 'rules'")["status"]) == {"noskill"}
    assert "no trained model clearly beats guessing" in notes


def test_a_damaged_model_is_trained_again_to_the_same_result(site, first_night):
    ModelFiles(site.workspace.models_dir).path("styles").write_bytes(b"PK damaged")
    frames, notes = night(site)
    assert "all models were compared" in notes
    pd.testing.assert_frame_equal(frames["style"], first_night[1]["style"])


def test_with_training_off_the_saved_model_serves_unless_it_has_seen_the_future(site, first_night):
    site.answers = site.answers[:0]
    assert sources(night(site, train=False)[0]) == sources(first_night[1])
    site.now -= 1
    assert not sources(night(site, train=False, as_of=date(1970, 1, 1))[0])


def test_messages_are_no_evidence_where_they_may_be_private(site):
    def keys(**settings):
        return {reason["key"] for reasons in night(site, **settings)[0]["style"]["evidence"] for reason in reasons}

    assert keys() - keys(private_messages=True) == {"messages_sent"}


def test_the_blend_can_be_saved_and_retrained(tmp_path):
    examples = noisy_examples(60)
    detector = Detector(candidates(TINY, 0), examples, *run_contest(examples, TINY, 0)).fit(examples)
    ModelFiles(tmp_path).save("m", Saved(detector, [], 60))
    loaded, expected = ModelFiles(tmp_path).load("m").model, detector.predict(examples.X, None).tolist()
    assert loaded.predict(examples.X, None).tolist() == expected
    assert loaded.fit(examples).predict(examples.X, None).tolist() == expected


def test_a_reset_course_still_trains_and_its_repeaters_share_a_fold(site):
    site.courses["timereset"] = [500, np.nan]
    site.now += 1
    for _ in range(2):
        rows = labelled(site)
        assert len(rows.X) == 180
        last_term = rows.learners[120:]
        assert set(rows.learners[:60]) == set(last_term)


def test_kept_rows_name_nobody(site):
    (path,) = site.workspace.training_dir.iterdir()
    rows = pd.read_parquet(path)
    assert "learner" not in rows
    assert "person" not in rows.to_csv()
    in_class_order = site.verbal[site.features.query("course == '1'")["learner"]].tolist()
    assert (rows.query("course == '1'")["input"] == 1).tolist() != in_class_order


def test_a_log_pruned_a_little_each_night_leaves_its_rows(site):
    for events in range(96, 0, -4):
        site.features["events"] = np.where(site.features["course"] == "1", events, 100)
        assert len(labelled(site).X) == 120


def test_a_look_at_the_past_neither_uses_nor_changes_later_rows(site):
    site.now, site.features["events"] = 10, 5
    assert len(labelled(site, as_of=date(1970, 1, 1)).X) == 0
    site.now = 2000
    assert len(labelled(site).X) == 120


def test_an_erased_learner_and_a_deleted_course_leave_no_rows(site):
    site.courses, site.features = site.courses[:1], site.features.query("course == '1'")[1:]
    night(site, train=False)
    kept = pd.read_parquet(site.workspace.training_dir / "styles.parquet")
    assert kept["course"].tolist() == ["1"] * 59


def test_damaged_kept_rows_do_not_stop_the_night(site, caplog):
    (site.workspace.training_dir / "styles.parquet").write_bytes(b"PAR1 damaged")
    assert len(labelled(site).X) == 120
    assert "damaged" in caplog.text
    (aside,) = site.workspace.training_dir.glob("styles.unreadable-*")
    assert aside.read_bytes() == b"PAR1 damaged"


def test_archived_rows_lack_only_the_features_that_are_newer(site):
    path = site.workspace.training_dir / "styles.parquet"
    pd.read_parquet(path).drop(columns="content_visit").assign(reset=5.0).to_parquet(path)
    visits = labelled(site).X[:, FEATURES.index("content_visit")]
    assert (len(visits), np.isnan(visits).sum()) == (240, 120)


def test_a_course_left_out_for_now_does_not_train_but_keeps_its_rows(site):
    courses = site.courses
    site.courses, site.features, site.out_of_scope = courses[:1], site.features.query("course == '1'"), ["2"]
    assert len(labelled(site).X) == 60
    site.courses, site.out_of_scope = courses, []
    assert len(labelled(site).X) == 120


def test_a_site_without_students_has_no_profiles(site):
    site.features, site.courses = site.features[:0], site.courses.assign(course=["8", "9"])
    frames, notes = night(site)
    assert frames["style"].empty
    assert "0 of 0" in notes
    assert not [*site.workspace.models_dir.iterdir(), *site.workspace.training_dir.iterdir()]
