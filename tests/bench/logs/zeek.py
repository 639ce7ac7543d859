"""Zeek's logs, as tab-separated values and as JSON lines."""

import json

from .grammar import Rule, Rules


class Bare(str):
    """A template whose text needs no quotation marks in JSON."""


# None is a field that is not set, and a list is a set or a vector.
Field = str | bool | list[str] | None
Record = dict[str, Field]

TIME: Record = {"ts": Bare("$epoch.$micros")}
CONNECTIONS: list[Record] = [
    {
        **TIME,
        "uid": "C$token",
        "id.orig_h": origin,
        "id.orig_p": Bare("$port"),
        "id.resp_h": responder,
        "id.resp_p": Bare("$service_port"),
    }
    for origin, responder in [("$lan", "$v4"), ("$v4", "$own4"), ("$v6", "$own6"), ("$link", "$v6")]
]
CONN: Record = {
    "proto": "tcp",
    "service": None,
    "duration": Bare("$digit.$micros"),
    "orig_bytes": Bare("$size"),
    "resp_bytes": Bare("$size"),
    "conn_state": "SF",
    "local_orig": True,
    "missed_bytes": Bare("0"),
    "history": "ShADadFf",
    "orig_pkts": Bare("$small"),
    "resp_pkts": Bare("$small"),
    "orig_l2_addr": "$mac",
}
DNS: Record = {"proto": "udp", "trans_id": Bare("$size"), "rtt": Bare("0.$micros")}

# What follows the connection in conn, dns, http, ssl, ssh, ftp, smb_mapping, notice and intel.
OF_CONNECTIONS: list[Record] = [
    CONN,
    CONN,
    CONN,
    {**DNS, "query": "$host", "qtype_name": "A", "answers": ["$host", "$v4", "$v4"], "RA": True},
    {**DNS, "query": "$host", "qtype_name": "AAAA", "answers": ["$v6", "$v6"], "RA": True},
    {**DNS, "query": "$reverse", "qtype_name": "PTR", "answers": ["$provider_name"], "RA": True},
    {**DNS, "query": "$domain", "answers": ["TXT $small v=spf1 ip4:$net4/24 ip6:$net6/56 -all"]},
    {
        "method": "$method",
        "host": "$host_header",
        "uri": "$path",
        "referrer": "$referrer",
        "version": "1.1",
        "user_agent": "$agent",
        "status_code": Bare("$status"),
        "proxied": ["X-FORWARDED-FOR -> $ip"],
    },
    {"version": "TLSv13", "curve": "x25519", "server_name": "$host", "ja3": "$hex32"},
    {"client": "SSH-2.0-OpenSSH_9.2p1 Debian-2+deb12u$digit", "host_key": "$md5_pairs"},
    {"user": "$user", "command": "EPRT", "arg": "|2|$v6|$port|", "data_channel.resp_h": "$v6"},
    {"path": "\\\\$lan\\IPC$", "service": None, "share_type": "PIPE"},
    {
        "note": "SSH::Password_Guessing",
        "msg": "$ip appears to be guessing SSH passwords (seen in $small connections).",
        "sub": "Sampled servers:  $own, $own",
        "actions": ["Notice::ACTION_LOG", "Notice::ACTION_ADD_GEODATA"],
    },
    {"note": "CVE_2021_44228::LOG4J_ATTEMPT_HEADER", "sub": "uri='$path'", "src": "$ip"},
    {"seen.indicator": "$ip", "seen.indicator_type": "Intel::ADDR", "seen.where": "Conn::IN_ORIG"},
]

# dhcp, software and x509 name no connection.
OTHERS: list[Record] = [
    {
        "client_addr": "$lan",
        "mac": "$mac",
        "assigned_addr": "$lan",
        "msg_types": ["REQUEST", "ACK"],
    },
    {"host": "$ip", "software_type": "HTTP::BROWSER", "unparsed_version": "$agent"},
    {"host": "$ip", "software_type": "HTTP::SERVER", "unparsed_version": "openresty/$version"},
    {
        "fingerprint": "$hex32$hex32",
        "certificate.subject": "CN=$host,1.3.6.1.4.1.311.60.2.1.3=#13025553",
        "san.ip": ["$v4", "$v6"],
    },
]

RECORDS = [{**start, **rest} for start in CONNECTIONS for rest in OF_CONNECTIONS]
RECORDS += [{**TIME, **rest} for rest in OTHERS]


def tsv_field(field: Field) -> str:
    if field is None:
        return "-"
    if isinstance(field, bool):
        return "T" if field else "F"
    return ",".join(field) if isinstance(field, list) else field.replace("\\", "\\\\")


def json_field(field: Field) -> str:
    return field if isinstance(field, Bare) else json.dumps(field, separators=(",", ":"))


def tsv_line(record: Record) -> str:
    return "\t".join(map(tsv_field, record.values()))


def json_line(record: Record) -> str:
    members = (f'"{name}":{json_field(field)}' for name, field in record.items() if field)
    return "{" + ",".join(members) + "}"


HEADERS: Rule = [
    "#separator \\x09",
    "#open\t2024-03-$day-09-00-00",
    "\t".join(["#fields", *CONNECTIONS[0], *CONN]),
]
TSV_RULES: Rules = {"line": [*map(tsv_line, RECORDS), "$header"], "header": HEADERS}
JSON_RULES: Rules = {"line": [*map(json_line, RECORDS)]}
