"""One request by botocore, to a server on loopback."""

import botocore.config
import botocore.session


def with_botocore(url, tries=1):
    config = botocore.config.Config(retries={"total_max_attempts": tries}, proxies={})
    keys = {"aws_access_key_id": "none", "aws_secret_access_key": "none"}
    session = botocore.session.Session()
    client = session.create_client("kinesis", "eu-west-1", endpoint_url=url, config=config, **keys)
    client.put_record(StreamName="s", Data=b"1", PartitionKey="k")
