def assert_close(ours, reference, tolerance=1e-4, name=""):
    reference = reference.detach().double().flatten()
    assert (ours - reference).norm() <= tolerance * reference.norm() + 1e-7, name
