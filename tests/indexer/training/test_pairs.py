from radsift.indexer.training.pairs import read_pairs


def test_a_pair_with_no_grade_is_a_failure_and_the_rest_go_on(tmp_path):
    (file := tmp_path / "pairs.csv").write_text("a,b,grade\n1,2,\n1,3,2\n")
    grades, failures = read_pairs(file, {"1", "2", "3"})
    assert (grades, [failure.part for failure in failures]) == ({("1", "3"): 2}, ["line 2"])
