"""Requests written by hand, for what confluent-kafka will not send."""

import socket
import struct
import time


def _crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    return crc ^ 0xFFFFFFFF


def _sized(data):
    """Bytes behind their length, as a zigzag varint."""
    number, length = len(data) << 1, b""
    while number > 0x7F:
        number, length = number >> 7, length + bytes([number & 0x7F | 0x80])
    return length + bytes([number]) + data


def produce_with_header_name(admin, topic, value, name):
    """One record on partition 0, in a version 3 Produce request."""
    record = _sized(b"\0\0\0\1" + _sized(value) + b"\2" + _sized(name) + _sized(b"x"))
    now = int(time.time() * 1000)
    checked = struct.pack(">hiqqqhii", 0, 0, now, now, -1, -1, -1, 1) + record
    batch = struct.pack(">qiibI", 0, len(checked) + 9, -1, 2, _crc32c(checked)) + checked
    request = struct.pack(">hhihhhiih", 0, 3, 1, -1, -1, -1, 10_000, 1, len(topic)) + topic.encode()
    request += struct.pack(">iii", 1, 0, len(batch)) + batch
    metadata = admin.list_topics(topic, timeout=30)
    leader = metadata.brokers[metadata.topics[topic].partitions[0].leader]
    with socket.create_connection((leader.host, leader.port), timeout=30) as connection:
        connection.sendall(struct.pack(">i", len(request)) + request)
        reply = connection.recv(4096)
    (error,) = struct.unpack_from(">h", reply, 22 + len(topic))
    assert error == 0


def is_ending_transactions(address):
    """Whether the broker has markers left to write, by a version 0 ListTransactions request."""
    states = [b"PrepareCommit", b"PrepareAbort"]
    request = struct.pack(">hhihbb", 66, 0, 1, -1, 0, len(states) + 1)
    request += b"".join(bytes([len(state) + 1]) + state for state in states) + b"\1\0"
    host, _, port = address.rpartition(":")
    with socket.create_connection((host, port), timeout=30) as connection:
        connection.sendall(struct.pack(">i", len(request)) + request)
        with connection.makefile("rb") as reply:
            error, unknown_states, transactions = struct.unpack(">13xhBB", reply.read(17))
    assert unknown_states == 1  # An array's length is written plus one.
    return bool(error) or transactions > 1
