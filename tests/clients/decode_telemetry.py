"""Reads a file with Prometheus's parser or OpenTelemetry's Protobuf classes, and prints what they find as JSON."""

import json
import sys
from pathlib import Path

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status
from prometheus_client.parser import text_string_to_metric_families


def samples(data):
    for family in text_string_to_metric_families(data.decode()):
        for sample in family.samples:
            yield {"name": sample.name, "type": family.type, "labels": sample.labels, "value": sample.value}


def attributes(owner):
    return {item.key: getattr(item.value, item.value.WhichOneof("value")) for item in owner.attributes}


def spans(data):
    request = ExportTraceServiceRequest.FromString(data)
    size = request.ByteSize()
    request.DiscardUnknownFields()
    assert request.ByteSize() == size, "the request has fields that OTLP does not"
    for resource in request.resource_spans:
        # A span is sent when it ends, so a parent comes after its children until they are sorted.
        found = (span for scope in resource.scope_spans for span in scope.spans)
        for span in sorted(found, key=lambda span: (span.start_time_unix_nano, -span.end_time_unix_nano)):
            assert 10**18 < span.start_time_unix_nano <= span.end_time_unix_nano
            yield {
                "trace": span.trace_id.hex(),
                "id": span.span_id.hex(),
                "parent": span.parent_span_id.hex(),
                "name": span.name,
                "kind": Span.SpanKind.Name(span.kind),
                "status": Status.StatusCode.Name(span.status.code),
                "attributes": attributes(span),
                "resource": attributes(resource.resource),
            }


if __name__ == "__main__":
    decode = {"metrics": samples, "spans": spans}[sys.argv[1]]
    print(json.dumps(list(decode(Path(sys.argv[2]).read_bytes()))))
