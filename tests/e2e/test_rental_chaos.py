"""A short round of `./dev bench rentals`."""

import os
import sys
from unittest import mock

import pytest
from rental_faults.faults import STEPS, rent_under_faults
from rental_faults.installation import renting_installation
from rental_faults.promises import broken_promises, forget_a_launch


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_no_machine_leaks_when_the_server_is_killed_at_each_step_and_one_does_if_a_launch_is_forgotten():
    with mock.patch.dict(os.environ), renting_installation() as installation:
        rent_under_faults(installation, launches=len(STEPS), seed=1)
        assert broken_promises(installation) == []
        assert installation.cloud.struck["kill at created"] == 1
        assert {"doubled", "leaked"} <= {line.partition(":")[0] for line in forget_a_launch(installation)}
