import pytest
from dowhy import gcm


@pytest.fixture(autouse=True)
def seeded_gcm():
    gcm.config.disable_progress_bars()
    gcm.config.set_default_n_jobs(1)
    gcm.util.general.set_random_seed(0)
