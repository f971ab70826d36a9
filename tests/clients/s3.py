"""Uses the manual's bucket on MinIO, which checks every signature. botocore then reads what was written."""

import os
import subprocess
import tempfile
import urllib.error
from pathlib import Path

import botocore.session
from botocore.config import Config
from harness import Process, expect, fetch, free_ports, wait_until

KEY_ID, SECRET = "harbourmaster", "tide/table+1859"
NAMES = ["plain.txt", "with space/and+plus", "100% of %2F", "é漢字🚢", "~-_.!*'()", ":@$&=;,", "?#[]", '"<>^`{|}']


def call(env, *arguments):
    command = [os.environ["NAFTIKO_RS"], "call", "docs/examples/bucket.yaml", *arguments]
    return subprocess.run(command, env=os.environ | env, capture_output=True, text=True, check=False)


def result(env, *arguments):
    run = call(env, *arguments)
    assert run.returncode == 0, (arguments, run.stderr)
    return run.stdout


def is_ready(url):
    try:
        return fetch(f"{url}/minio/health/cluster").status == 200
    except urllib.error.URLError:
        return False


def check(url, folder):
    def client(service):
        settings = {"endpoint_url": url, "aws_access_key_id": KEY_ID, "aws_secret_access_key": SECRET}
        return botocore.session.Session().create_client(service, "us-east-1", config=Config(proxies={}), **settings)

    s3 = client("s3")
    s3.create_bucket(Bucket="quay")
    env = {"BUCKET_URL": f"{url}/quay", "AWS_REGION": "us-east-1"}
    env |= {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
    for name in NAMES:
        text = f"Of {name}\n"
        result(env, "write-file", f"key={name}", f"text={text}")
        expect(s3.get_object(Bucket="quay", Key=name)["Body"].read().decode(), text)
        expect(result(env, "read-file", f"key={name}"), text)
        assert "<KeyCount>1</KeyCount>" in result(env, "list-files", f"prefix={name}"), name

    refused = call(env | {"AWS_SECRET_ACCESS_KEY": "another key"}, "read-file", "key=plain.txt")
    assert refused.returncode == 1 and "SignatureDoesNotMatch" in refused.stderr, refused

    role = {"RoleArn": "arn:aws:iam::000000000000:role/any", "RoleSessionName": "check"}
    lent = client("sts").assume_role(**role)["Credentials"]
    env |= {"AWS_ACCESS_KEY_ID": lent["AccessKeyId"], "AWS_SECRET_ACCESS_KEY": lent["SecretAccessKey"]}
    expect(call(env, "read-file", "key=plain.txt").returncode, 1)
    text = Path("docs/examples/bucket.yaml").read_text()
    more = 'type: awsSigV4\n        sessionToken: "{{env.SESSION}}"\n        unsignedPayload: true'
    Path(folder, "lent.yaml").write_text(text.replace("type: awsSigV4", more))
    lent_call = [os.environ["NAFTIKO_RS"], "call", f"{folder}/lent.yaml", "write-file", "key=lent", "text=Lent"]
    subprocess.run(lent_call, env=os.environ | env | {"SESSION": lent["SessionToken"]}, capture_output=True, check=True)
    expect(s3.get_object(Bucket="quay", Key="lent")["Body"].read(), b"Lent")


with tempfile.TemporaryDirectory() as folder:
    [port] = free_ports(1)
    # Everything by which MinIO would reach another host, or listen elsewhere, is off.
    env = {"MINIO_ROOT_USER": KEY_ID, "MINIO_ROOT_PASSWORD": SECRET, "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    flags = ["--quiet", "--certs-dir", f"{folder}/certs", "--address", f"127.0.0.1:{port}"]
    with Process(["minio", "server", *flags, f"{folder}/data"], port, env):
        wait_until("MinIO is ready", lambda: is_ready(f"http://127.0.0.1:{port}"))
        check(f"http://127.0.0.1:{port}", folder)
print(f"MinIO took {len(NAMES)} odd names and a temporary key, and refused a wrong key.")
