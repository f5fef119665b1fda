import pytest

import qcacmm
from qcacmm.formats.options import read_engine


def option_file(tmp_path, lines, section="BISTABLE_OPTIONS", after=""):
    (tmp_path / "o").write_text(f"[{section}]\n{lines}\n[#{section}]\n{after}")
    return tmp_path / "o"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("permittivity=60", "did you mean epsilonR"),
        ("epsilon_r=60", "did you mean epsilonR"),
        ("Relative Permittivity = 60", "did you mean epsilonR"),
        ("samples=100", "did you mean number_of_samples"),
        ("radius_of_efect=40", "did you mean radius_of_effect"),
        ("T=4", r"it is a key of \[COHERENCE_OPTIONS\]"),
        ("wombat=1", "remove the line"),
        ("epsilonR: 60", "write KEY=VALUE"),
    ],
)
def test_a_line_that_would_have_no_effect_is_refused(tmp_path, line, message):
    with pytest.raises(qcacmm.QcacmmError, match=f"o:2: .*{message}"):
        qcacmm.read_options(option_file(tmp_path, line), qcacmm.BistableOptions())


def test_a_key_after_the_end_of_the_section_is_refused(tmp_path):
    with pytest.raises(qcacmm.QcacmmError, match="o:4: epsilonR is outside every section"):
        qcacmm.read_options(option_file(tmp_path, "", after="epsilonR=60\n"), qcacmm.BistableOptions())


def test_a_misspelt_engine_is_refused(tmp_path):
    with pytest.raises(qcacmm.QcacmmError, match="o:2: engine is 'qcadesiner'"):
        read_engine(option_file(tmp_path, "engine=qcadesiner"))


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        (qcacmm.BistableOptions, "delay = 0\njitter_phase_0=0\nclock_zone=4\nseed=3\n# a=1\n; b\n\nRANDOMIZE_CELLS=1"),
        (qcacmm.CoherenceOptions, "algorithm=2\nadaptive_step=FALSE\nwave_number_kx=0\nclocking=0"),
        (qcacmm.EnergyOptions, "clock_type=1\nzero_mode_act=TRUE\ndiss_trace_cood_x=-1\nclock_amplitude_factor=2"),
    ],
)
def test_comments_and_the_keys_of_forks_are_accepted(tmp_path, caplog, kind, lines):
    path = option_file(tmp_path, f"{lines}\nepsilonR=6", kind.section, after="[TS_FC_OPTIONS]\ndx=1\n[#TS_FC_OPTIONS]")
    assert qcacmm.read_options(path, kind()) == kind(permittivity=6)
    assert not caplog.text


def test_a_key_that_would_change_the_clock_of_a_fork_is_said_to_be_skipped(tmp_path, caplog):
    qcacmm.read_options(option_file(tmp_path, "jitter_phase_1=5"), qcacmm.BistableOptions())
    assert "o:2: jitter_phase_1 is skipped" in caplog.text
