"""BIND 9, in its own files and through syslog."""

from .grammar import Rules

RULES: Rules = {
    "line": [
        "$day-Mar-2024 $clock.$millis queries: info: $client: $query",
        "$day-Mar-2024 $clock.$millis $client: view external: $query",
        "$syslog named[$pid]: $client: $refusal",
        "$syslog named[$pid]: $message",
    ],
    "peer": ["$ip"] * 12 + ["$link%2", "$mapped", "$loop6"],
    "client": ["client @0x7f$hex8 $peer#$port ($name)"] * 3 + ["client $peer#$port"],
    "name": ["$host", "$host", "$domain", "$reverse", "$in_name.bl.$domain", "_sip._udp.$domain"],
    "type": ["A", "A", "AAAA", "PTR", "MX", "TXT", "HTTPS"],
    "query": ["query: $name IN $type $flags ($own)"] * 4
    + [
        "query: $name IN $type $flags ($own) [ECS $net4/24/0]",
        "query: $name IN $type $flags ($own) [ECS $net6/56/0]",
        # Broken clients look up an address as if it were a name.
        "query: $v4 IN A + ($own)",
    ],
    "flags": ["+", "-E(0)DC", "+E(0)K", "-E(0)TDV"],
    "refusal": [
        "query (cache) '$name/$type/IN' denied",
        "query failed (SERVFAIL) for $name/IN/$type at query.c:$size",
        "zone transfer '$domain/AXFR/IN' denied",
        "update '$domain/IN' denied",
        "updating zone '$domain/IN': adding an RR at '$host' A $v4",
        "updating zone '$domain/IN': adding an RR at '$host' AAAA $v6",
        "rate limit drop response to $net4/24 for $name IN $type  ($hex8)",
        "rate limit slip response to $net6/56 for $name IN $type  ($hex8)",
        "rpz IP NXDOMAIN rewrite $host/A/IN via 32.$in_name.rpz-ip.rpz.$domain",
    ],
    "message": [
        "network unreachable resolving '$name/$type/IN': $v6#53",
        "REFUSED unexpected RCODE resolving '$name/$type/IN': $ip#53",
        "lame server resolving '$reverse' (in '$small.$small.$small.in-addr.arpa'?): $ip#53",
        "DNS format error from $ip#53 resolving $name/$type for $peer#$port: reply has no answer",
        "transfer of '$domain/IN' from $ip#53: connected using $own#$port",
        "transfer of '$domain/IN' from $ip#53: Transfer completed: 1 messages, $small records",
        "zone $domain/IN: refresh: retry limit for primary $ip#53 exceeded (source $any4#0)",
        "zone $domain/IN: notify from $ip#$port: serial 202403$day$small",
        "zone 0/$in_name.in-addr.arpa/IN: loaded serial 202403$day$small",
        "listening on IPv4 interface eth0, $own4#53",
        "listening on IPv6 interface eth0, $link%2#53",
        "command channel listening on $loop6#953",
        "validating $reverse/PTR: no valid signature found",
        "starting BIND 9.18.$small-1~deb12u1-Debian (Extended Support Version) <id:$hex8>",
    ],
}
