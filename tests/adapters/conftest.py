import pytest
from dowhy import gcm


@pytest.fixture(autouse=True)
def seeded_gcm():
    gcm.config.disable_progress_bars()
    gcm.util.general.set_random_seed(0)
