"""Prints the `Authorization` header that botocore gives each request in a JSON file.

The URL is built anew, from the path and the query that were meant, as botocore's clients build it.
"""

import json
import sys
from pathlib import Path
from urllib.parse import quote

from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.config import Config
from botocore.credentials import Credentials
from botocore.utils import percent_encode_sequence


def sign(given):
    is_s3 = given["service"] == "s3"
    url = f"{given['origin']}/things/{quote(given['key'], safe='/~' if is_s3 else '~')}"
    url += f"?{percent_encode_sequence(given['query'])}" if given["query"] else ""
    request = AWSRequest(given["method"], url, given["headers"], bytes(given["body"]))
    request.context["timestamp"] = given["headers"]["x-amz-date"]
    request.context["client_config"] = Config(s3={"payload_signing_enabled": not given["unsigned"]})
    signer = (S3SigV4Auth if is_s3 else SigV4Auth)(Credentials(*given["credentials"]), given["service"], "eu-west-3")
    # This is `add_auth`, but for its reading of the clock.
    signer._modify_request_before_signing(request)
    signature = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
    signer._inject_signature_to_request(request, signature)
    return request.headers["Authorization"]


print(json.dumps([sign(given) for given in json.loads(Path(sys.argv[1]).read_bytes())]))
