/* Which flow a frame belongs to. */
#include <netinet/icmp6.h>

#include <rte_tcp.h>
#include <rte_udp.h>

#include "flows.h"

#define SHORTEST_TRANSPORT 8 /* UDP's and ICMP's headers, and what an error must quote */

static const uint8_t icmp_protocols[] = { [IPV4] = IPPROTO_ICMP, [IPV6] = IPPROTO_ICMPV6 };
static const uint8_t echo_types[2][2] = {
	[IPV4] = { [LAN] = ICMP_ECHO, [WAN] = ICMP_ECHOREPLY },
	[IPV6] = { [LAN] = ICMP6_ECHO_REQUEST, [WAN] = ICMP6_ECHO_REPLY },
};

struct tuple
tuple_reversed(const struct tuple *tuple)
{
	struct tuple reversed = { .family = tuple->family, .side = !tuple->side, .protocol = tuple->protocol };

	for (int end = SOURCE; end <= DESTINATION; end++) {
		reversed.ports[end] = tuple->ports[!end];
		if (tuple->family == IPV4)
			reversed.addresses[end] = tuple->addresses[!end];
		else
			reversed.addresses6[end] = tuple->addresses6[!end];
	}
	return reversed;
}

/* Returns the header's length, or 0 for what no flow can have. A fragment sets one of `fragment_bits`. */
static __rte_always_inline uint16_t
read_ip(struct tuple *tuple, const uint8_t *header, rte_be16_t fragment_bits)
{
	const struct rte_ipv4_hdr *ip = (const struct rte_ipv4_hdr *)header;
	const struct ip6_hdr *ip6 = (const struct ip6_hdr *)header;

	tuple->protocol = tuple->family == IPV4 ? ip->next_proto_id : ip6->ip6_nxt;
	if (tuple->protocol != IPPROTO_UDP && tuple->protocol != IPPROTO_TCP &&
	    tuple->protocol != icmp_protocols[tuple->family])
		return 0;
	if (tuple->family == IPV6) {
		memcpy(tuple->addresses6, header + offsetof(struct ip6_hdr, ip6_src), sizeof(tuple->addresses6));
		return sizeof(*ip6);
	}
	memcpy(tuple->addresses, header + offsetof(struct rte_ipv4_hdr, src_addr), sizeof(tuple->addresses));
	return ip->fragment_offset & fragment_bits ? 0 : rte_ipv4_hdr_len(ip);
}

static __rte_always_inline bool
read_ports(struct tuple *tuple, const uint8_t *transport)
{
	const struct icmp6_hdr *icmp = (const struct icmp6_hdr *)transport; /* IPv4's is laid out alike */

	if (tuple->protocol != icmp_protocols[tuple->family]) {
		memcpy(tuple->ports, transport, sizeof(tuple->ports));
		return true;
	}
	tuple->ports[tuple->side == WAN] = icmp->icmp6_id;
	tuple->ports[tuple->side == LAN] = icmp->icmp6_code;
	return icmp->icmp6_type == echo_types[tuple->family][tuple->side];
}

static bool
read_tcp(struct packet *packet)
{
	const struct rte_tcp_hdr *tcp = (const struct rte_tcp_hdr *)packet->transport;
	const uint8_t syn = RTE_TCP_SYN_FLAG, ack = RTE_TCP_ACK_FLAG, fin = RTE_TCP_FIN_FLAG, rst = RTE_TCP_RST_FLAG;

	if (packet->transport_bytes < sizeof(*tcp))
		return false;

	const size_t header_bytes = (tcp->data_off >> 4) * sizeof(uint32_t);
	const uint8_t flags = packet->tcp_flags = tcp->tcp_flags & (syn | ack | fin | rst);
	const bool urgent = tcp->tcp_flags & RTE_TCP_URG_FLAG;

	return header_bytes >= sizeof(*tcp) && header_bytes <= packet->transport_bytes &&
	       (flags == syn || flags == ack || flags == (fin | ack) ||
		(!urgent && (flags == (syn | ack) || (flags & ~ack) == rst)));
}

static bool
is_error(enum family family, uint8_t type)
{
	if (family == IPV6)
		return type >= ICMP6_DST_UNREACH && type <= ICMP6_PARAM_PROB;
	return type == ICMP_DEST_UNREACH || type == ICMP_TIME_EXCEEDED || type == ICMP_PARAMETERPROB;
}

/* An error quotes a frame that went the other way, and must be addressed to its sender. */
static __rte_noinline bool
read_error(struct packet *packet)
{
	const struct tuple outer = packet->tuple;
	const size_t shortest = outer.family == IPV4 ? sizeof(struct rte_ipv4_hdr) : sizeof(struct ip6_hdr);
	const size_t quoted_bytes = packet->transport_bytes - sizeof(struct icmp6_hdr);
	struct tuple inner = { .family = outer.family, .side = !outer.side };

	packet->quoted = packet->transport + sizeof(struct icmp6_hdr);
	if (!is_error(outer.family, packet->transport[0]) || quoted_bytes < shortest)
		return false;

	const size_t header_bytes = read_ip(&inner, packet->quoted, RTE_BE16(RTE_IPV4_HDR_OFFSET_MASK));

	if (header_bytes < shortest || header_bytes + SHORTEST_TRANSPORT > quoted_bytes ||
	    !read_ports(&inner, packet->quoted + header_bytes))
		return false;
	packet->tuple = tuple_reversed(&inner);
	if (outer.family == IPV4)
		return outer.addresses[DESTINATION] == inner.addresses[SOURCE];
	return IN6_ARE_ADDR_EQUAL(&outer.addresses6[DESTINATION], &inner.addresses6[SOURCE]);
}

static __rte_always_inline bool
read_transport(struct packet *packet)
{
	const struct rte_udp_hdr *udp = (const struct rte_udp_hdr *)packet->transport;

	if (packet->transport_bytes < SHORTEST_TRANSPORT)
		return false;
	if (!read_ports(&packet->tuple, packet->transport))
		return read_error(packet);
	if (packet->tuple.protocol == IPPROTO_UDP)
		return rte_be_to_cpu_16(udp->dgram_len) >= sizeof(*udp) &&
		       rte_be_to_cpu_16(udp->dgram_len) <= packet->transport_bytes;
	return packet->tuple.protocol != IPPROTO_TCP || read_tcp(packet);
}

enum drop_reason
packet_read(struct packet *packet, struct rte_mbuf *frame, enum side side, enum family family)
{
	uint8_t *header = (uint8_t *)ipv4_of(frame);

	*packet = (struct packet){ .tuple = { .family = family, .side = side } };

	const uint16_t header_bytes =
		read_ip(&packet->tuple, header, RTE_BE16(RTE_IPV4_HDR_OFFSET_MASK | RTE_IPV4_HDR_MF_FLAG));

	if (header_bytes == 0)
		return DROP_untrackable;
	packet->transport = header + header_bytes;
	packet->transport_bytes = family == IPV4 ? rte_be_to_cpu_16(ipv4_of(frame)->total_length) - header_bytes :
						   rte_be_to_cpu_16(ipv6_of(frame)->ip6_plen);
	return read_transport(packet) ? DROP_REASON_COUNT : DROP_no_flow;
}
