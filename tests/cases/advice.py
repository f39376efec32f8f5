"""Following a finding's advice saves what the finding said."""

import pytest
from cases.machine import BLOCK


class Advice:
    @pytest.mark.parametrize(
        ("case", "rule"),
        [
            ("many_tiles", "granularity"),
            ("holes", "fragmentation"),
            ("local_array", "local-memory"),
            ("hoarding_pool", "pool-cache"),
        ],
    )
    def test_the_mended_program_saves_the_bytes_at_stake(self, machine, case, rule):
        promised = machine.case(case).finding(rule)["bytes"]
        assert machine.saving(case) == pytest.approx(promised, abs=BLOCK)
