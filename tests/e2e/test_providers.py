"""The real AWS CLI against moto, and a stand-in for SkyPilot that is checked against SkyPilot's source."""

import ast
import base64
import json
import os
import re
import socket
import subprocess
from pathlib import Path

import pytest
from downloads import unpacked_wheel
from fleet import BIN, Fleet, free_address, wait_for
from renting import ANY_KIND, EC2, await_rental, reasons, rent, renting_fleet, start_renting

from tests.stand_ins.cloud.cloud import SKY_NO_CAPACITY, running_cloud
from tests.stand_ins.cloud.machine import Machine

TOOLS = Path(os.environ.get("REGATTA_TEST_CLOUD", "/nonexistent"))
SKYPILOT = ("skypilot==0.14.3", "8ff60b16ff13c80a9a2a6fbe133fb23955834bbe493739f8e8ff3d9f6294de1b")


def is_listening(address):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(address.split(":")[1]))) == 0


@pytest.fixture(scope="module")
def moto(tmp_path_factory):
    """A stack whose `aws` knows only moto, and keys that are made up."""
    if not TOOLS.is_dir():
        pytest.skip("REGATTA_TEST_CLOUD is not set")
    home, address = tmp_path_factory.mktemp("moto"), free_address()
    (home / "bin").mkdir()
    (home / "bin" / "aws").symlink_to(TOOLS / "aws")
    (home / "config").write_text(
        f"[profile rents]\nendpoint_url = http://{address}\n"
        "aws_access_key_id = none\naws_secret_access_key = made-up-key\n"
    )
    fleet = Fleet(home, lease="6s")
    fleet.env = {name: value for name, value in fleet.env.items() if not name.startswith("AWS_")}
    with running_cloud(BIN) as fleet.cloud:
        fleet.env |= fleet.cloud.env | {
            "PATH": f"{home}/bin:{os.environ['PATH']}",
            "AWS_CONFIG_FILE": str(home / "config"),
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": f"http://{address}",
            "no_proxy": "*",
        }
        with fleet:
            fleet.spawn(TOOLS / "moto_server", "--host=127.0.0.1", "--port", address.split(":")[1])
            wait_for(lambda: is_listening(address))
            fleet.image = ec2(fleet, "describe-images")["Images"][0]["ImageId"]
            fleet.cli("price", "set", "g5.xlarge", 36)
            fleet.cli("price", "set", "aws:p4d.24xlarge", 9.5, "--plan=spot")
            fleet.cli(
                *(
                    "provider",
                    "add",
                    "aws",
                    "--kind=ec2",
                    "--types=g5.xlarge,p4d.24xlarge",
                    "--monthly-cap=100",
                ),
                *(
                    "region=us-east-1",
                    "profile=rents",
                    f"image={fleet.image}",
                    "p4d.24xlarge:spot=yes",
                    *ANY_KIND,
                ),
            )
            yield fleet


def ec2(fleet, *arguments):
    command = [TOOLS / "aws", "ec2", "--profile=rents", "--region=us-east-1", "--output=json", *arguments]
    return json.loads(subprocess.check_output(command, env=fleet.env))


def instances(fleet):
    listed = ec2(fleet, "describe-instances")["Reservations"]
    return {instance["InstanceId"]: instance for each in listed for instance in each["Instances"]}


def test_an_instance_is_tagged_runs_its_user_data_through_to_a_result_and_is_terminated(moto):
    job = start_renting(moto, machines="aws:g5.xlarge")
    rental = await_rental(moto, job, "booting")
    instance = instances(moto)[rental["machine_id"]]
    assert (instance["InstanceType"], instance["ClientToken"]) == ("g5.xlarge", rental["launch_name"])

    def attribute(name):
        answer = ec2(
            moto, "describe-instance-attribute", "--instance-id", rental["machine_id"], "--attribute", name
        )
        return answer[name[0].upper() + name[1:]]["Value"]

    assert attribute("instanceInitiatedShutdownBehavior") == "terminate"
    # moto's instances never boot.
    moto.cloud.boot(moto.cloud.add(Machine({}, base64.b64decode(attribute("userData")).decode())))
    assert reasons(moto.json("wait", job)) == ["finished"]
    assert instances(moto)[rental["machine_id"]]["State"]["Name"] == "terminated"
    dump = subprocess.check_output(["pg_dump", moto.json("status")["database_url"]], text=True)
    assert "profile" in dump
    assert "made-up-key" not in dump


def test_an_instance_with_our_tag_and_no_record_is_ended_and_no_other_is_touched(moto):
    tag = moto.sql("SELECT tag FROM installation")

    def launch(installation):
        tags = (
            f"{{Key=regatta-installation,Value={installation}}},{{Key=regatta-rental,Value={tag}-{'a' * 12}}}"
        )
        tagged = ["--tag-specifications", f"ResourceType=instance,Tags=[{tags}]"] if installation else []
        return ec2(moto, "run-instances", "--image-id", moto.image, *tagged)["Instances"][0]["InstanceId"]

    untagged, others, ours = launch(""), launch("regatta-0123456789abcdef"), launch(tag)
    job = start_renting(moto, machines="aws:p4d.24xlarge")
    spot = await_rental(moto, job, "booting")
    moto.cli("cancel", job)
    wait_for(lambda: not moto.json("rentals", "--limit=0")["rentals"])
    listed = instances(moto)
    states = [listed[each]["State"]["Name"] for each in (untagged, others, ours, spot["machine_id"])]
    assert states == ["running", "running", "terminated", "terminated"]
    assert (listed[spot["machine_id"]]["InstanceLifecycle"], spot["price"]["plan"]) == ("spot", "spot")
    assert "unrecorded" in reasons(moto.json("rentals"))


def test_the_cli_takes_every_setting_and_a_refusal_is_passed_on_in_ec2s_words(moto):
    subnet = ec2(moto, "describe-subnets")["Subnets"][0]["SubnetId"]
    group = ec2(moto, "describe-security-groups")["SecurityGroups"][0]["GroupId"]
    ec2(
        moto,
        "create-launch-template",
        "--launch-template-name=disk",
        "--launch-template-data=EbsOptimized=true",
    )
    moto.cli("price", "set", "g5.2xlarge", 36)
    moto.cli(
        *("provider", "add", "aws", "--replace", "--kind=ec2", "--monthly-cap=100", *ANY_KIND),
        *("--types=g5.xlarge,g5.2xlarge", "region=us-east-1", "profile=rents", f"image={moto.image}"),
        *(
            f"subnet={subnet}",
            f"security_group={group}",
            "launch_template=disk",
            "g5.2xlarge:subnet=subnet-1",
        ),
    )
    job = start_renting(moto, machines="aws:g5.xlarge")
    machine = await_rental(moto, job, "booting")["machine_id"]
    instance = instances(moto)[machine]
    assert (instance["SubnetId"], instance["SecurityGroups"][0]["GroupId"]) == (subnet, group)
    moto.cli("cancel", job)

    (refused,) = rent(moto, machines="aws:g5.2xlarge", status=1)["rentals"]
    assert refused["reason"] == "refused"
    assert "The subnet ID 'subnet-1' does not exist" in refused["message"]


def test_a_provider_whose_machines_cannot_be_listed_is_not_added(moto):
    said = moto.cli("provider", "add", "other", "--monthly-cap=1", *EC2, "profile=missing", status=2).stderr
    assert "profile (missing) could not be found" in said


@pytest.fixture(scope="module")
def sky(tmp_path_factory):
    """The stand-in cloud after a job that SkyPilot found no capacity for at first, and that job."""
    with renting_fleet(tmp_path_factory.mktemp("sky")) as fleet:
        fleet.cli(
            *("provider", "add", "gcp", "--kind=skypilot", "--types=small", "--monthly-cap=100", *ANY_KIND),
            *(
                "infra=gcp/us-central1",
                "instance_type=g2-standard-4",
                "accelerators=L4:1",
                "image=projects/x/y",
            ),
        )
        fleet.cloud.upcoming.append({"launch": "no capacity"})
        yield fleet.cloud, rent(fleet, machines="gcp:small")


def test_skypilot_launches_lists_and_ends_a_cluster(sky):
    cloud, job = sky
    assert reasons(job) == ["no-capacity", "finished"]
    assert [run["state"] for run in job["runs"]] == ["succeeded"]
    assert ["sky", "down", "--yes", job["rentals"][1]["launch_name"]] in cloud.calls
    # $10 buys 1,000 s, of which ten minutes are kept for provisioning.
    assert "--idle-minutes-to-autostop=6" in next(call for call in cloud.calls if call[1] == "launch")
    assert cloud.tasks[0]["resources"]["max_hourly_cost"] == 36
    assert not cloud.running()


def test_skypilots_source_has_what_is_sent_to_its_stand_in_and_what_that_answers(sky):
    cloud, job = sky
    package = unpacked_wheel(*SKYPILOT) / "sky"

    def definitions(file):
        return {getattr(node, "name", ""): node for node in ast.parse((package / file).read_text()).body}

    commands, flags = definitions("client/cli/command.py"), definitions("client/cli/flags.py")
    for _, command, *words in (call for call in cloud.calls if call[0] == "sky"):
        declared = " ".join(map(ast.unparse, commands[command].decorator_list))
        declared += " ".join(ast.unparse(flags[name]) for name in re.findall(r"flags\.(\w+)\(", declared))
        for option in re.findall(r"(?<!\S)--[\w-]+", " ".join(words)):
            assert re.search(f"'{option}['/]", declared), f"sky {command} has no {option}"

    schemas = definitions("utils/schemas.py")
    for keys, schema in [
        (cloud.tasks[0], "get_task_schema"),
        (cloud.tasks[0]["resources"], "_get_single_resources_schema"),
    ]:
        assert [key for key in keys if f"'{key}':" not in ast.unparse(schemas[schema])] == []

    def source(file):
        return re.sub(r"'\s+f?'", "", (package / file).read_text())

    fields = {node.target.id for node in definitions("schemas/api/responses.py")["StatusResponse"].body[1:]}
    assert {"name", "status"} <= fields
    assert {"UP", "STOPPED"} <= set(re.findall(r"= '(\w+)'", source("utils/status_lib.py")))
    assert "NONE = 'none'" in source("skylet/autostop_lib.py")
    assert SKY_NO_CAPACITY in source("backends/cloud_vm_ray_backend.py")
    (pattern,) = re.findall("CLUSTER_NAME_VALID_REGEX = '(.*)'", source("skylet/constants.py"))
    assert re.fullmatch(pattern, job["rentals"][0]["launch_name"])
