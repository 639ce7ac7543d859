"""The kernel's packet log, as the LOG target of iptables and ip6tables writes it."""

from .filler import hexadecimal
from .grammar import Rules

RULES: Rules = {
    "line": ["$syslog kernel: [$pid.$micros] $message"],
    "message": ["$prefix$link_layer $packet4"] * 6
    + [
        "$prefix$link_layer $packet6",
        "$prefix$link_layer $packet6",
        "${prefix}IN=sit1 OUT= MAC=$mac:$mac:08:00:45:00:$mac TUNNEL=$v4->$own4 $packet6",
        # IEEE 802.15.4 and FireWire have hardware addresses of eight bytes.
        "${prefix}IN=lowpan0 OUT= MAC=$eight_pairs $packet6",
        "IPv4: martian source $own4 from $v4, on dev eth0",
        "TCP: request_sock_TCP: Possible SYN flooding on port [::]:443. Sending cookies.",
    ],
    # A prefix runs into the next word unless its author ended it with a space.
    "prefix": ["[UFW BLOCK] ", "[UFW BLOCK] ", "iptables denied: ", "DROP", "fw:input:"],
    "link_layer": [
        "IN=eth0 OUT= MAC=$mac:$mac:08:00",
        "IN=eth0 OUT= MAC=$mac:$mac:86:dd",
        "IN=br0 OUT=eth0.$small PHYSIN=veth$hex8 MACSRC=$mac MACDST=$mac MACPROTO=0800",
        "IN= OUT=eth0",
    ],
    "header4": ["LEN=$small TOS=0x00 PREC=0x00 TTL=$small ID=$size"],
    "header6": ["LEN=$small TC=0 HOPLIMIT=$small FLOWLBL=$pid"],
    "options": hexadecimal(40, "X"),
    "transport": [
        "PROTO=TCP SPT=$port DPT=$service_port WINDOW=$size RES=0x00 SYN URGP=0 ",
        "PROTO=TCP SPT=$port DPT=$service_port WINDOW=$size RES=0x00 SYN URGP=0 OPT ($options) ",
        "PROTO=UDP SPT=$port DPT=$service_port LEN=$small ",
    ],
    "packet4": ["SRC=$v4 DST=$own4 $header4 DF $transport"] * 5
    + [
        "SRC=$v4 DST=$own4 $header4 PROTO=ICMP TYPE=8 CODE=0 ID=$size SEQ=$digit ",
        (
            "SRC=$v4 DST=$own4 $header4 PROTO=ICMP TYPE=3 CODE=3 [SRC=$own4 DST=$v4 $header4 "
            "$transport] "
        ),
        "SRC=$lan DST=$lan $header4 PROTO=ICMP TYPE=5 CODE=1 GATEWAY=$lan ",
        "SRC=$any4 DST=$lan $header4 PROTO=2 MARK=0x$digit ",
    ],
    "packet6": [
        "SRC=$v6_full DST=$v6_full $header6 $transport",
        "SRC=$v6_full DST=$v6_full $header6 $transport",
        "SRC=$mapped_full DST=$v6_full $header6 $transport",
        "SRC=$link_full DST=$multicast_full $header6 PROTO=ICMPv6 TYPE=134 CODE=0 ",
        "SRC=$unspecified_full DST=$multicast_full $header6 PROTO=ICMPv6 TYPE=143 CODE=0 ",
        (
            "SRC=$v6_full DST=$v6_full $header6 PROTO=ICMPv6 TYPE=2 CODE=0 [SRC=$v6_full "
            "DST=$v6_full $header6 $transport] MTU=1280 "
        ),
    ],
}
