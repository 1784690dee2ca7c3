"""Reading from a copy of Moodle's database, and writing to the original."""

from pathlib import Path

import pytest
from pydantic import SecretStr

from studylens.ingest.errors import InputError
from support.hosted_site import HostedSite
from support.mirror import execute


@pytest.fixture
def site(load_recorded_site, tmp_path):
    site = HostedSite(load_recorded_site("sqlite"), tmp_path / "workspace")
    site.settings = site.settings.model_copy(update={"replica": SecretStr(load_recorded_site("sqlite"))})
    yield site
    site.close()


def test_the_log_comes_from_the_replica_and_the_results_go_to_moodle(site):
    replica = Path(site.settings.replica.get_secret_value().removeprefix("sqlite:///"))
    before = replica.read_bytes()
    site.sql("DELETE FROM {logstore_standard_log}")
    site.night()
    assert site.learners("3")["5"]["events"] > 0
    assert replica.read_bytes() == before


def test_a_copy_of_another_site_is_refused(site):
    another = "INSERT INTO mdl_config (id, name, value) VALUES (99999, 'siteidentifier', 'another')"
    execute(site.settings.replica.get_secret_value(), another)
    with pytest.raises(InputError, match="not a copy of the database"):
        site.night()
    assert not site.learners("3")
