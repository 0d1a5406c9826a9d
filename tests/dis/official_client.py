"""Huawei's own client, aimed at the stand-in for DIS by `black_box/events/dis/official.rs`.

Usage: official_client.py PORT ACCESS_KEY SECRET_KEY PROJECT_ID COMMAND

A command takes JSON on standard input and prints JSON. HOME must be a scratch folder, since the
SDK writes there.
"""

import base64
import json
import sys

from huaweicloudsdkcore.auth.credentials import BasicCredentials
from huaweicloudsdkcore.exceptions.exceptions import ServiceResponseException
from huaweicloudsdkcore.sdk_request import SdkRequest
from huaweicloudsdkcore.signer.signer import Signer
from huaweicloudsdkdis import v2 as dis

PORT, ACCESS_KEY, SECRET_KEY, PROJECT_ID, COMMAND = sys.argv[1:]


def credentials(secret_key=SECRET_KEY):
    # Lacking any of the three, the SDK would ask the cloud's metadata address or IAM for it.
    assert ACCESS_KEY and secret_key and PROJECT_ID
    return BasicCredentials(ACCESS_KEY, secret_key, PROJECT_ID)


def connect(secret_key=SECRET_KEY):
    builder = dis.DisClient.new_builder().with_credentials(credentials(secret_key))
    return builder.with_endpoints([f"http://127.0.0.1:{int(PORT)}"]).build()


def put(client, stream, records):
    entries = [
        dis.PutRecordsRequestEntry(
            data=base64.b64encode(text.encode()).decode(), **routing
        )
        for text, routing in records
    ]
    body = dis.PutRecordsRequest(stream_name=stream, records=entries)
    return client.send_records(dis.SendRecordsRequest(body=body))


def cursor(client, stream, partition, kind, **place):
    request = dis.ShowCursorRequest(
        stream_name=stream, partition_id=partition, cursor_type=kind, **place
    )
    return client.show_cursor(request).partition_cursor


def fetch(client, at, **options):
    request = dis.ConsumeRecordsRequest(partition_cursor=at, **options)
    return client.consume_records(request)


def text_of(record):
    return base64.b64decode(record.data).decode()


def refusal(call, *arguments, **options):
    try:
        call(*arguments, **options)
    except ServiceResponseException as error:
        return error.status_code, error.error_code
    raise AssertionError("the call was not refused")


def tour(stream):
    """Makes every call that the stand-in has. The first record that is sent must fail."""
    client = connect()
    create = dis.CreateStreamRequest(
        body=dis.CreateStreamReq(stream_name=stream, partition_count=3)
    )
    assert client.create_stream(create).status_code == 201
    assert refusal(client.create_stream, create) == (400, "DIS.4307")
    streams = client.list_streams(dis.ListStreamsRequest(limit=1))
    assert (streams.total_number, streams.stream_names) == (1, [stream])

    to_one = {"partition_id": "1"}
    sent = put(client, stream, [(text, to_one) for text in ["no", "a", "数据", "c"]])
    assert sent.failed_record_count == 1
    assert sent.records[0].error_code == "DIS.4303"
    assert [record.sequence_number for record in sent.records[1:]] == ["0", "1", "2"]
    assert sent.records[1].partition_id == "shardId-0000000001"

    def show(**page):
        return client.show_stream(dis.ShowStreamRequest(stream_name=stream, **page))

    first = show(limit_partitions=2)
    assert first.has_more_partitions and first.status == "RUNNING"
    ranges = [partition.sequence_number_range for partition in first.partitions]
    assert ranges == ["[0 : 0]", "[0 : 3]"]
    rest = show(start_partition_id=first.partitions[-1].partition_id)
    assert [one.partition_id for one in rest.partitions] == ["shardId-0000000002"]
    assert not rest.has_more_partitions

    def read(kind, **place):
        at = cursor(client, stream, "shardId-0000000001", kind, **place)
        return [text_of(record) for record in fetch(client, at).records]

    assert read("TRIM_HORIZON") == ["a", "数据", "c"]
    assert read("AT_SEQUENCE_NUMBER", starting_sequence_number="1") == ["数据", "c"]
    assert read("AFTER_SEQUENCE_NUMBER", starting_sequence_number="1") == ["c"]
    assert read("AT_TIMESTAMP", timestamp=1) == ["a", "数据", "c"]
    assert read("LATEST") == []
    beyond = refusal(read, "AT_SEQUENCE_NUMBER", starting_sequence_number="4")
    assert beyond == (400, "DIS.4224")

    small = fetch(
        client, cursor(client, stream, "1", "TRIM_HORIZON"), max_fetch_bytes=4
    )
    assert [record.timestamp_type for record in small.records] == ["CreateTime"]
    assert fetch(client, small.next_partition_cursor, max_fetch_bytes=4).records == []
    assert len(fetch(client, small.next_partition_cursor).records) == 2

    app = dis.CreateAppRequest(body=dis.CreateAppReq(app_name="app"))
    assert client.create_app(app).status_code == 201
    place = {
        "app_name": "app",
        "stream_name": stream,
        "partition_id": "1",
        "checkpoint_type": "LAST_READ",
    }
    checkpoint = dis.CommitCheckpointReq(sequence_number="2", metadata="m", **place)
    client.commit_checkpoint(dis.CommitCheckpointRequest(body=checkpoint))
    saved = client.show_checkpoint(dis.ShowCheckpointRequest(**place))
    assert (saved.sequence_number, saved.metadata) == ("2", "m")

    # A refusal for anything but the signature shows that the signature was right.
    assert refusal(fetch, client, "a b+c/d=通道~*&") == (400, "DIS.4217")
    odd_stream = dis.ShowStreamRequest(stream_name="通道 one")
    assert refusal(client.show_stream, odd_stream) == (400, "DIS.4301")
    assert refusal(connect("wrong").create_app, app) == (441, "DIS.4100")


def send(stream, records):
    """Each record is a text and its key."""
    keyed = [(text, {"partition_key": key}) for text, key in records]
    assert put(connect(), stream, keyed).failed_record_count == 0


def receive(stream):
    """Gives the text and the key of each record in partition 0."""
    client = connect()
    records = fetch(client, cursor(client, stream, "0", "TRIM_HORIZON")).records
    return [[text_of(record), record.partition_key] for record in records]


def sign(requests):
    """Gives the `Authorization` of each request, by the SDK's signer alone."""
    signer = Signer(credentials())
    names = ["host", "x-sdk-date", "x-security-token"]

    def authorization(asked):
        headers = asked["headers"]
        request = SdkRequest(
            method=asked["method"],
            schema="http",
            host=headers["host"],
            resource_path=asked["path"],
            query_params=list(asked["query"].items()),
            header_params={name: headers[name] for name in names if name in headers},
            body=asked["body"],
        )
        return signer.sign(request).header_params["Authorization"]

    return [authorization(asked) for asked in requests]


COMMANDS = {"tour": tour, "send": send, "receive": receive, "sign": sign}
print(json.dumps(COMMANDS[COMMAND](**json.load(sys.stdin))))
