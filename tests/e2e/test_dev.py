import subprocess

from fleet import ROOT


def test_a_micromamba_download_with_the_wrong_checksum_is_never_run(tmp_path):
    # Stands in for a network that delivers something else.
    curl = tmp_path / "curl"
    curl.write_text(
        f'#!/bin/sh\nwhile [ "$1" != --output ]; do shift; done\necho "touch {tmp_path}/ran" >"$2"\n'
    )
    curl.chmod(0o755)
    environment = {"PATH": f"{tmp_path}:/usr/bin:/bin", "REGATTA_DEV_CACHE": str(tmp_path / "cache")}
    result = subprocess.run([ROOT / "dev", "exec", "true"], env=environment, capture_output=True, text=True)
    assert result.returncode == 1
    assert "does not have the expected checksum" in result.stderr
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [curl]
